// Imports a file, showing its progress.
import { LONG_TIMEOUT_MS, open, query, refreshAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cleaned } from "../lib/format.js";
import { Problem, describe } from "../lib/problem.js";
import { checkbox, field } from "../ui/fields.js";
import { toast } from "../ui/toast.js";
import { importFailure, importReport } from "./import-report.js";

/** @import { ImportResult } from "../lib/types.js" */

/** The columns whose heading the operator can give, for a file that cartq cannot make out. */
const HEADINGS = { sku: "Heading of the SKU", name: "Heading of the name", unit_price: "Heading of the price", on_hand: "Heading of the stock" };

/**
 * @param {Blob} file
 * @param {URLSearchParams} options
 * @param {(done: number, total: number) => void} onProgress
 * @returns {Promise<ImportResult>}
 */
async function upload(file, options, onProgress) {
  const response = await open(`/v1/admin/imports?${options}`, {
    method: "POST",
    body: file,
    headers: { "Content-Type": "text/csv", Accept: "application/x-ndjson" },
    timeoutMs: LONG_TIMEOUT_MS,
  });
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const { done, total, result, problem } of lines.map((line) => JSON.parse(line))) {
      if (problem) throw new Problem(problem);
      if (result) return result;
      onProgress(done, total);
    }
  }
  throw new Error("the connection ended before the import did; import the file again to finish");
}

/**
 * A browser refuses to read a file that was saved again after it was chosen, and
 * reports an upload of it as a fault of the network.
 * @param {HTMLInputElement} chooser
 */
async function chosenFile(chooser) {
  const [file] = chooser.files ?? [];
  try {
    await file.slice(0, 1).arrayBuffer();
    return file;
  } catch {
    chooser.value = "";
    chooser.focus();
    throw new Error(`"${file.name}" has changed since you chose it. Choose it again, so that the browser may read the new version`);
  }
}

export function importForm() {
  const progress = h("progress", { hidden: true, "aria-label": "Import progress" });
  const outcome = h("div", { class: "stack", role: "status" });
  const check = h("button", {}, "Check only");
  const form = h("form", { class: "stack", onsubmit: submit, onchange: () => outcome.replaceChildren() },
    h("div", { class: "fields" }, field("File", { name: "file", type: "file", accept: ".csv,.tsv,.txt,.xlsx", required: true })),
    checkbox("Import the good rows even if others have faults", "skip_invalid"),
    h("details", {}, h("summary", {}, "Encoding and headings"),
      h("div", { class: "fields" },
        field("Encoding", { name: "encoding", placeholder: "UTF-8" }),
        Object.entries(HEADINGS).map(([column, label]) => field(label, { name: `heading_${column}` })))),
    h("div", { class: "tools" }, check, h("button", { class: "primary" }, "Import")),
    progress, outcome);
  return form;

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (!progress.hidden) return;
    const answers = new FormData(form);
    const text = (/** @type {string} */ name) => cleaned(String(answers.get(name)));
    const options = query({
      dry_run: String(event.submitter === check),
      skip_invalid: answers.has("skip_invalid") ? "true" : "",
      encoding: text("encoding"),
      column: Object.keys(HEADINGS).map((column) => text(`heading_${column}`) && `${column}=${text(`heading_${column}`)}`),
    });
    progress.removeAttribute("value");
    progress.hidden = false;
    outcome.replaceChildren();
    try {
      const result = await upload(await chosenFile(form.file), options, (value, max) => Object.assign(progress, { max, value }));
      outcome.replaceChildren(importReport(result));
    } catch (error) {
      outcome.replaceChildren(importFailure(error));
      if (!form.isConnected) toast(`The import failed. ${describe(error).split("\n")[0]}`, "bad");
    }
    progress.hidden = true;
    refreshAll();
  }
}
