// Small tools for filling in the page's templates. Text only ever goes in as text.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement}
 */
export function find(selector, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Makes a list show items. Entries that stay are reused, so they keep the keyboard's focus.
 * @template T
 * @param {HTMLElement} list
 * @param {string} template The selector of an entry's template.
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(entry: HTMLElement, item: T) => void} fill
 */
export function showList(list, template, items, keyOf, fill) {
  const entries = /** @type {HTMLElement[]} */ ([...list.children]);
  const keys = items.map(keyOf);
  entries.filter((entry) => !keys.includes(entry.dataset.key ?? "")).forEach((entry) => entry.remove());
  items.forEach((item, i) => {
    const blank = /** @type {HTMLTemplateElement} */ (find(template)).content;
    const entry = entries.find((old) => old.dataset.key === keys[i]) ?? find("*", document.importNode(blank, true));
    entry.dataset.key = keys[i];
    if (list.children[i] !== entry) list.insertBefore(entry, list.children[i] ?? null);
    fill(entry, item);
  });
}

/**
 * Redraws without losing the keyboard's place. If the focused control goes, the
 * focus moves to the nearest part of the page around it, and never to a button,
 * which a second Enter would press.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  /** @type {HTMLElement[]} */
  const places = [];
  for (let place = document.activeElement; place instanceof HTMLElement; place = place.parentElement) {
    if (place.matches("a, button, [tabindex]")) places.push(place);
  }
  redraw();
  places.find((place) => place.checkVisibility())?.focus({ preventScroll: true });
}

/**
 * Makes every time element show what is left until its datetime.
 * @param {number} nowMs
 */
export function countDown(nowMs) {
  for (const clock of document.querySelectorAll("time")) {
    const seconds = Math.max(0, Math.ceil((Date.parse(clock.dateTime) - nowMs) / 1000));
    clock.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    clock.classList.toggle("soon", seconds < 60);
  }
}
