// What an import did, or would do.
import { h } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { Problem, describe } from "../lib/problem.js";
import { table } from "../ui/parts.js";
import { fieldName, fieldValue } from "./events.js";

/** @import { ImportResult } from "../lib/types.js" */

/** @param {ImportResult} result */
function summary({ rows, created, updated, unchanged, skipped = 0, dry_run, layout, ignored_columns = [] }) {
  const counts = `${number(created)} new, ${number(updated)} changed, ${number(unchanged)} the same${skipped > 0 ? `, ${number(skipped)} skipped` : ""}.`;
  return [
    dry_run ? `Checked ${counted(rows, "row")}: ${counts} Nothing was imported yet.` : `Imported ${counted(rows, "row")}: ${counts}`,
    layout && `Read as: ${layout}.`,
    ignored_columns.length > 0 && `Ignored columns: ${ignored_columns.join(", ")}.`,
  ].filter(Boolean).join("\n");
}

/** @param {ImportResult} result */
export function importReport(result) {
  const { warnings = [], changes = [], changes_omitted = 0 } = result;
  return h("div", { class: "stack" },
    warnings.length > 0 && h("div", { class: "notice warn scrolling", tabindex: 0 }, h("ul", {}, warnings.map((warning) => h("li", {}, warning)))),
    h("p", { class: `notice ${warnings.length > 0 ? "" : "good"}` }, summary(result)),
    changes.length > 0 && h("div", { class: "changes scrolling", tabindex: 0 }, table(changes, ({ sku, field }) => `${sku} ${field}`, [
      { title: "SKU", cell: ({ sku }) => h("bdi", {}, sku) },
      { title: "What", cell: ({ field, location }) => fieldName(field) + (location ? ` at ${location}` : "") },
      { title: "From", cell: ({ field, from }) => h("bdi", {}, fieldValue(field, from)) },
      { title: "To", cell: ({ field, to }) => h("b", {}, h("bdi", {}, fieldValue(field, to))) },
    ])),
    changes_omitted > 0 && h("p", { class: "more quiet" }, `And ${counted(changes_omitted, "more change")}.`));
}

/** @param {unknown} error */
export function importFailure(error) {
  // A fault in the file names the file's own columns, so it is shown as it is.
  const inFile = error instanceof Problem && error.code === "invalid_import";
  return h("p", { class: "notice bad scrolling", tabindex: 0 }, inFile ? `Nothing was imported.\n${error.message}` : describe(error));
}
