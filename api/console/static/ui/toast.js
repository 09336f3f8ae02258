import { describe } from "../lib/api.js";
import { find, h } from "../lib/dom.js";

const SHOWN_MS = { good: 4000, bad: 10_000 };

/**
 * @param {string} text
 * @param {"good" | "bad"} [tone]
 */
export function toast(text, tone = "good") {
  const note = h("p", { class: `toast ${tone}` }, text);
  find("#toasts").append(note);
  setTimeout(() => note.remove(), SHOWN_MS[tone]);
}

/**
 * Does something that needs no question first, and says how it went.
 * @param {() => Promise<unknown>} action
 * @param {string} [done]
 */
export async function attempt(action, done) {
  try {
    await action();
    if (done) toast(done);
  } catch (error) {
    toast(describe(error), "bad");
  }
}
