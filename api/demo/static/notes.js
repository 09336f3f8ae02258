// Messages on the page. Each goes when it is no longer true.

/**
 * @typedef {object} Message
 * @property {string} text
 * @property {"good" | "bad" | "waiting" | ""} tone
 * @property {() => boolean} [whileTrue] Without it, the message is about a moment, and goes after a while.
 */

const SHOWN_MS = 10_000;

/** @type {Map<HTMLElement, () => boolean>} */
const shown = new Map();

/**
 * @param {HTMLElement} note An element with the role "status", which screen readers announce.
 * @param {Message} message
 */
export function say(note, { text, tone, whileTrue }) {
  const until = Date.now() + SHOWN_MS;
  note.textContent = text;
  note.className = `note ${tone}`;
  // The page's availability can be a second behind a result, and so not bear it out yet.
  shown.set(note, whileTrue?.() ? whileTrue : () => Date.now() < until);
}

export function dropOutdatedNotes() {
  for (const [note, isTrue] of shown) {
    if (isTrue()) continue;
    note.textContent = "";
    shown.delete(note);
  }
}
