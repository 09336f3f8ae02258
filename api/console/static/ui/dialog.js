import { describe } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { button } from "./parts.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} text What will happen.
 * @property {import("../lib/dom.js").Leaf[]} [fields]
 * @property {string} verb The label of the button that does it.
 * @property {boolean} [danger]
 * @property {(answers: Record<string, string>) => Promise<string>} act Resolves to what to tell the operator.
 */

/**
 * Asks before a change. A refusal is shown in the dialog, which stays open for another try.
 * @param {Question} question
 */
export function ask({ title, text, fields, verb, danger, act }) {
  const dialog = h("dialog", { "aria-labelledby": "question" });
  const error = h("p", { class: "error", role: "alert" });
  const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
  const form = h("form", { onsubmit: submit },
    h("h2", { id: "question" }, title), h("p", { class: "quiet" }, text), fields, error,
    h("div", { class: "tools" }, button("Cancel", () => dialog.close()), confirm));
  dialog.append(form);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true"; // unlike disabled, this keeps the focus
    try {
      toast(await act(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]))));
      dialog.close();
    } catch (failure) {
      error.textContent = describe(failure);
      confirm.ariaDisabled = null;
    }
  }
}

/**
 * @param {string} label
 * @param {import("../lib/dom.js").Attributes} attributes
 */
export function field(label, attributes) {
  return h("label", {}, label, h("input", { autocomplete: "off", autocapitalize: "off", ...attributes }));
}

/**
 * @param {string} label
 * @param {string} name
 * @param {Record<string, string>} options Each option's text by its value.
 */
export function choice(label, name, options) {
  return h("label", {}, label, h("select", { name }, Object.entries(options).map(([value, text]) => h("option", { value }, text))));
}
