// Turns clicks into actions, once each.
import { forError } from "./messages.js";
import { say } from "./notes.js";
import { refresh } from "./state.js";

/** The usual system setting for a double click, and how far a finger strays between two taps. */
const DOUBLE_CLICK = { ms: 500, pixels: 30 };

/**
 * @param {MouseEvent} click
 * @param {MouseEvent} first
 */
function isSecondHalf(click, first) {
  const soon = click.timeStamp - first.timeStamp < DOUBLE_CLICK.ms;
  if (click.detail === 0) return soon && click.target === first.target; // from the keyboard
  // A mouse counts its clicks in detail. A touch screen may not.
  return click.detail === 2 || (soon && Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY) < DOUBLE_CLICK.pixels);
}

/**
 * Drops the second half of a double click. Turning a button off while it works
 * is not enough: the answer can come in 10 ms, and by the second click the same
 * button is on again, or the page has redrawn and another one is in its place.
 */
export function ignoreDoubleClicks() {
  /** @type {MouseEvent | undefined} */
  let first;
  addEventListener("click", (click) => {
    if (first && isSecondHalf(click, first)) {
      click.preventDefault();
      click.stopPropagation();
    } else {
      first = click;
    }
  }, { capture: true });
}

/**
 * Makes a button do something, one click at a time, and say how it went.
 * @param {HTMLElement} button
 * @param {HTMLElement} note
 * @param {string} waiting
 * @param {() => Promise<() => import("./notes.js").Message>} action Resolves to what words its result, once the page is fresh.
 */
export function onClick(button, note, waiting, action) {
  button.onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true"; // unlike disabled, this keeps the focus
    say(note, { text: waiting, tone: "waiting", whileTrue: () => true });
    const conclude = await action().catch((error) => () => forError(error));
    await refresh();
    say(note, conclude());
    button.ariaDisabled = null;
  };
}
