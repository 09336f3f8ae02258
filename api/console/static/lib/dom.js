// Builds and updates elements. A string is always text: nothing here parses markup.

/** @typedef {Node | string | false | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...content.flat().filter((leaf) => leaf !== false && leaf !== undefined));
  return element;
}

/**
 * Makes an HTML element. Attributes and content that are false or undefined are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Content} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), attributes, content);
}

/**
 * Makes an SVG element.
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Content} content
 */
export function svg(tag, attributes, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {string} selector */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * Makes parent hold content, changing only what differs, so that an update does
 * not take away the focus, a selection, or a button in the middle of a click.
 * Elements with a data-key are matched by it, and others by position.
 * @param {HTMLElement} parent
 * @param {Content} content
 */
export function update(parent, content) {
  const focused = document.activeElement;
  updateChildren(parent, h("div", {}, content));
  // Moving an element blurs it.
  if (!(focused instanceof HTMLElement) || focused === document.activeElement) return;
  // When it has gone with its row, the keyboard goes on from the same panel.
  (focused.isConnected ? focused : parent).focus({ preventScroll: true });
}

/**
 * @param {Node} parent
 * @param {Node} model
 */
function updateChildren(parent, model) {
  const wanted = [...model.childNodes];
  const byKey = new Map([...parent.childNodes].map((child) => [keyOf(child), child]));
  wanted.forEach((next, i) => {
    const key = keyOf(next);
    const old = key === null ? parent.childNodes[i] : byKey.get(key);
    const kept = old?.nodeName === next.nodeName && keyOf(old) === key ? updateNode(old, next) : next;
    if (parent.childNodes[i] !== kept) parent.insertBefore(kept, parent.childNodes[i] ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {Node} node
 * @param {Node} model
 */
function updateNode(node, model) {
  if (!(node instanceof Element && model instanceof Element)) {
    if (node.nodeValue !== model.nodeValue) node.nodeValue = model.nodeValue;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  if (node instanceof HTMLElement && model instanceof HTMLElement) Object.assign(node, { onclick: model.onclick, onchange: model.onchange });
  updateChildren(node, model);
  return node;
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}
