import { find, h } from "../lib/dom.js";
import { describeFailedChange } from "../lib/problem.js";
import { button } from "./parts.js";

const SHOWN_MS = 6000;
const MOST_SHOWN = 4;

/**
 * Says how something went. A failure stays until it is dismissed.
 * @param {string} text
 * @param {"good" | "bad"} [tone]
 */
export function toast(text, tone = "good") {
  const toasts = find("#toasts");
  /** @type {HTMLElement} */
  const note = h("p", { class: `toast ${tone}` }, h("span", {}, text), tone === "bad" && button("Dismiss", () => note.remove()));
  if (toasts.children.length === MOST_SHOWN) (toasts.querySelector(".good") ?? toasts.children[0]).remove();
  toasts.append(note);
  if (tone === "good") setTimeout(() => note.remove(), SHOWN_MS);
}

/**
 * Makes a change that needs no question first, and says how it went.
 * @param {() => Promise<string | void>} action Resolves to what to tell the operator, if anything.
 */
export async function attempt(action) {
  try {
    const done = await action();
    if (done) toast(done);
  } catch (error) {
    toast(describeFailedChange(error), "bad");
  }
}
