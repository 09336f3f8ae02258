// Imports a CSV file, showing its progress.
import { LONG_TIMEOUT_MS, Problem, describe, events, hasCode, open, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { field } from "../ui/dialog.js";

/** @import { ImportResult } from "../lib/types.js" */

/**
 * @param {Blob} file
 * @param {string} encoding
 * @param {boolean} dryRun
 * @param {(done: number, total: number) => void} onProgress
 * @returns {Promise<ImportResult>}
 */
async function upload(file, encoding, dryRun, onProgress) {
  const response = await open(`/v1/admin/imports?${query({ dry_run: String(dryRun), encoding })}`, {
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

/** @param {ImportResult} result */
function summary({ rows, created, updated, unchanged, dry_run, ignored_columns = [] }) {
  const counts = `${number(created)} new, ${number(updated)} changed, ${number(unchanged)} the same.`;
  const text = dry_run ? `Checked ${counted(rows, "row")}: ${counts} Nothing was imported yet.` : `Imported ${counted(rows, "row")}: ${counts}`;
  return ignored_columns.length > 0 ? `${text}\nIgnored columns: ${ignored_columns.join(", ")}.` : text;
}

export function importForm() {
  const progress = h("progress", { hidden: true, "aria-label": "Import progress" });
  const outcome = h("p", { role: "status" });
  const check = h("button", {}, "Check only");
  const form = h("form", { class: "stack", onsubmit: submit },
    h("div", { class: "fields" },
      field("CSV file", { name: "file", type: "file", accept: ".csv,.tsv,.txt", required: true }),
      field("Encoding", { name: "encoding", placeholder: "UTF-8" })),
    h("div", { class: "tools" }, check, h("button", { class: "primary" }, "Import")),
    progress, outcome);
  return form;

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (!progress.hidden) return;
    const answers = new FormData(form);
    progress.removeAttribute("value");
    progress.hidden = false;
    Object.assign(outcome, { className: "", textContent: "" });
    try {
      const result = await upload(/** @type {File} */ (answers.get("file")), String(answers.get("encoding")).trim(),
        event.submitter === check, (value, max) => Object.assign(progress, { max, value }));
      Object.assign(outcome, { className: "notice good", textContent: summary(result) });
    } catch (error) {
      const lead = hasCode(error, "invalid_import") ? "Nothing was imported.\n" : "";
      Object.assign(outcome, { className: "notice bad", textContent: lead + describe(error) });
    }
    progress.hidden = true;
    events.dispatchEvent(new Event("changed"));
  }
}
