// Runs the audit when asked: it reads every cart and order, so never on a timer.
import { LONG_TIMEOUT_MS, open } from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { describe, hasCode } from "../lib/problem.js";
import { button, card, empty } from "../ui/parts.js";

export function auditCard() {
  const outcome = h("div", { role: "status" }, empty("Not run yet."));

  async function run() {
    if (outcome.ariaBusy) return;
    outcome.ariaBusy = "true";
    update(outcome, h("progress", { "aria-label": "Auditing" }));
    const content = await open("/v1/admin/audit", { timeoutMs: LONG_TIMEOUT_MS }).then((answer) => answer.json()).then(report, failure);
    outcome.ariaBusy = null;
    update(outcome, content);
  }

  return card({
    title: "Audit",
    hint: "Recomputes every stock counter from the carts and orders.",
    tools: button("Run audit", run),
    size: "half",
  }, outcome);
}

/** @param {unknown} error */
function failure(error) {
  return hasCode(error, "not_implemented") ? empty(describe(error)) : h("p", { class: "notice bad" }, describe(error));
}

/** @param {{ok: boolean, problems: string[]}} audit */
function report({ ok, problems }) {
  const at = moment(new Date());
  if (ok) return h("p", { class: "notice good" }, `Clean at ${at}: everything adds up.`);
  return h("div", { class: "notice bad" }, `Not clean at ${at}:`, h("ul", {}, problems.map((problem) => h("li", {}, problem))));
}
