/** The usual system setting for a double click, and how far a finger strays between two taps. */
const DOUBLE_CLICK = { ms: 500, pixels: 30 };

/** @type {MouseEvent | undefined} The latest click, if it was on a button or a link. */
let pressed;

/** @param {MouseEvent} event */
function dropIfRepeat(event) {
  if (!pressed) return false;
  const distance = Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY);
  // The keyboard's clicks have a detail of 0 and no position. A touch screen may not count its taps.
  const sameSpot = event.detail === 0 ? event.target === pressed.target : distance < DOUBLE_CLICK.pixels;
  if (event.detail !== 2 && !(sameSpot && event.timeStamp - pressed.timeStamp < DOUBLE_CLICK.ms)) return false;
  event.preventDefault();
  event.stopImmediatePropagation();
  return true;
}

/**
 * Makes a double click on any button or link one click. By its second half the
 * next row has moved up under the pointer, or a dialog has opened there.
 */
export function ignoreDoubleClicks() {
  addEventListener("mousedown", dropIfRepeat, { capture: true }); // which would move the focus
  addEventListener("input", () => (pressed = undefined)); // Enter after more typing is meant
  addEventListener("click", (event) => {
    if (!dropIfRepeat(event)) pressed = event.target instanceof Element && event.target.closest("button, a") ? event : undefined;
  }, { capture: true });
}
