// The labelled controls of forms and dialogs.
import { h } from "../lib/dom.js";

/**
 * @param {string} label
 * @param {import("../lib/dom.js").Attributes} attributes
 */
export function field(label, attributes) {
  return h("label", {}, label, h("input", { autocomplete: "off", autocapitalize: "off", ...attributes }));
}

/**
 * A whole number, which is selected whenever it gets the focus.
 * @param {string} label
 * @param {import("../lib/dom.js").Attributes} attributes
 */
export function numberField(label, attributes) {
  return field(label, { type: "number", step: 1, onfocus: (event) => event.target.select(), ...attributes });
}

export const reasonField = () => field("Reason (optional)", { name: "reason" });

/**
 * Its answer is "on", or is left out.
 * @param {string} label
 * @param {string} name
 * @param {boolean} [checked]
 */
export function checkbox(label, name, checked) {
  return h("label", { class: "checkbox" }, h("input", { type: "checkbox", name, checked }), label);
}

/**
 * @param {Record<string, string>} options Each option's text by its value.
 * @param {string} [chosen]
 */
function optionsOf(options, chosen) {
  return Object.entries(options).map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} options
 */
export function choice(label, name, options) {
  return h("label", {}, label, h("select", { name }, optionsOf(options)));
}

/**
 * A choice that narrows a list at once.
 * @param {string} label
 * @param {Record<string, string>} options
 * @param {(value: string) => void} choose
 * @param {string} [chosen]
 */
export function filter(label, options, choose, chosen) {
  return h("select", { "aria-label": label, onchange: (event) => choose(event.target.value) }, optionsOf(options, chosen));
}

/**
 * A search box that narrows a list once the typing pauses.
 * @param {string} label
 * @param {() => void} search
 */
export function searchBox(label, search) {
  const PAUSE_MS = 200;
  let timer = 0;
  const oninput = () => {
    clearTimeout(timer);
    timer = window.setTimeout(search, PAUSE_MS);
  };
  return h("input", { type: "search", "aria-label": label, placeholder: label, autocapitalize: "off", spellcheck: "false", oninput });
}
