import { h } from "../lib/dom.js";
import { cleaned } from "../lib/format.js";
import { describeFailedChange } from "../lib/problem.js";
import { button } from "./parts.js";
import { toast } from "./toast.js";

/** @typedef {Record<string, string>} Answers Each field's text by its name, without spaces around it. */

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} text What will happen.
 * @property {import("../lib/dom.js").Leaf[]} [fields]
 * @property {string} verb The label of the button that does it.
 * @property {boolean} [danger]
 * @property {(answers: Answers) => string} [preview] What the answers so far would do, shown as they are typed.
 * @property {(answers: Answers) => Promise<string | undefined>} [doubt] Resolves to a reason to think again, if there is one.
 *   The operator must then confirm the same answers a second time.
 * @property {(answers: Answers) => Promise<string>} act Resolves to what to tell the operator.
 */

/**
 * Asks before a change. A failure is shown in the dialog, which stays open for
 * another try, or on the page if the dialog has been closed.
 * @param {Question} question
 */
export function ask({ title, text, fields, verb, danger, preview, doubt, act }) {
  const dialog = h("dialog", { "aria-labelledby": "question" });
  const effect = h("p", { class: "effect", role: "status" });
  const warning = h("p", { class: "notice warn", role: "alert" });
  const error = h("p", { class: "error", role: "alert" });
  const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
  const cancel = button("Cancel", () => dialog.close());
  const form = h("form", { onsubmit: submit, oninput: startOver },
    h("h2", { id: "question" }, title), h("p", { class: "quiet" }, text), fields, effect, warning, error,
    h("div", { class: "tools" }, cancel, confirm));
  const answers = () => Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, cleaned(String(value))]));
  dialog.append(form);
  dialog.onclose = () => dialog.remove();
  closeDialog();
  document.body.append(dialog);
  dialog.showModal();
  // So that typing replaces the value, and does not join it.
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.select();
  startOver();

  function startOver() {
    effect.textContent = preview?.(answers()) ?? "";
    warning.textContent = error.textContent = "";
    confirm.textContent = verb;
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (confirm.ariaDisabled) return;
    confirm.ariaDisabled = "true"; // unlike disabled, this keeps the focus
    cancel.textContent = "Close"; // what has been sent cannot be cancelled
    error.textContent = "";
    await proceed(answers()).catch((failure) => report(error, describeFailedChange(failure)));
    confirm.ariaDisabled = null;
    cancel.textContent = "Cancel";
  }

  /** @param {Answers} given */
  async function proceed(given) {
    const reason = warning.textContent ? undefined : await doubt?.(given);
    if (reason) {
      report(warning, dialog.open ? reason : `Nothing was changed. ${reason}`);
      confirm.textContent = `${verb} anyway`;
      return;
    }
    toast(await act(given));
    dialog.close();
  }

  /**
   * @param {HTMLElement} place
   * @param {string} message
   */
  function report(place, message) {
    if (!dialog.open) toast(`${title.replace(/\?$/, "")}: ${message}`, "bad");
    effect.textContent = preview?.(answers()) ?? "";
    place.textContent = message;
  }
}

export function closeDialog() {
  document.querySelector("dialog")?.close();
}
