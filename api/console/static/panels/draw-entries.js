// A draw's entries: counted by product and by source, and listed.
import { LONG_TIMEOUT_MS, change, open, path } from "../lib/api.js";
import { Feed } from "../lib/feed.js";
import { counted, number, words } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { field, filter } from "../ui/fields.js";
import { Pager } from "../ui/pager.js";
import { badge, button, card, empty, link, panel, table } from "../ui/parts.js";

/** @import { Draw, DrawSummary, Entry } from "../lib/types.js" */

const LIST_MS = 3000;
/** Counting reads every entry, so a larger draw is counted less often. */
const COUNT_MS = { least: 3000, perEntry: 0.06 };
const SOURCES_SHOWN = 15;

const LISTS = { "": "All entries", won: "The winners", waiting: "The line", lost: "Lost", withdrawn: "Withdrawn", disqualified: "Disqualified" };
/** @type {Record<string, import("../ui/parts.js").Tone>} */
const TONES = { won: "good", waiting: "accent", disqualified: "bad" };

/**
 * @param {AbortSignal} signal
 * @param {string} id
 * @param {Feed<Draw>} draw
 */
export function entryCards(signal, id, draw) {
  /** @type {{at: number, summary: Promise<DrawSummary>} | undefined} */
  let counting;
  const recount = () => (counting = undefined);
  const counts = new Feed(signal, COUNT_MS.least, () => {
    if (!counting || Date.now() - counting.at > (draw.data?.entries ?? 0) * COUNT_MS.perEntry) {
      const call = open(path`/v1/admin/draws/${id}/summary`, { signal: AbortSignal.any([signal, AbortSignal.timeout(LONG_TIMEOUT_MS)]) });
      counting = { at: Date.now(), summary: call.then((response) => response.json()) };
      counting.summary.catch(recount);
    }
    return counting.summary;
  });

  /**
   * @param {"user_id" | "source"} kind
   * @param {string} name
   */
  const disqualifyButton = (kind, name) => button("Disqualify", () => ask({
    title: `Disqualify ${name}?`,
    text: `${kind === "source" ? "All this source’s entries, and any that it makes later, are" : "This entry is"} out of the draw for good. A unit that was won and not ordered goes to the line.`,
    fields: [field("Reason", { name: "reason", required: true })], verb: "Disqualify", danger: true,
    async act({ reason }) {
      recount();
      const { disqualified } = await change("POST", path`/v1/admin/draws/${id}/disqualifications`, { [kind]: name, reason });
      return `Disqualified ${number(disqualified)} ${disqualified === 1 ? "entry" : "entries"}.`;
    },
  }), { about: `${kind === "source" ? "source" : "user"} ${name}` });

  /** @param {DrawSummary} summary */
  const byProduct = ({ skus }) => table(skus, ({ sku }) => sku, [
    { title: "Product", cell: ({ sku }) => link("product", sku) },
    { title: "First choice", kind: "number", cell: (row) => number(row.first_choice) },
    { title: "Any choice", kind: "number", cell: (row) => number(row.any_choice) },
    { title: "Won", kind: "number", cell: (row) => number(row.won) },
    { title: "Waiting", kind: "number", cell: (row) => number(row.waiting) },
  ]);

  /** @param {DrawSummary} summary */
  const bySource = ({ sources, source_count }) => source_count === 0 ? empty("Nobody has entered yet.") : [
    table(sources.slice(0, SOURCES_SHOWN), ({ source }) => source, [
      { title: `Source, of ${number(source_count)}`, cell: ({ source }) => link("source", source) },
      { title: "Entries", kind: "number", cell: (row) => number(row.entries) },
      { title: "Won", kind: "number", cell: (row) => number(row.won) },
      { title: "Actions", kind: "tools", cell: (row) => (row.disqualified ? badge("Disqualified", "bad") : disqualifyButton("source", row.source)) },
    ])];

  /** @param {Entry[]} entries */
  const entryTable = (entries) => table(entries, (entry) => `${entry.user_id} ${entry.entered_at}`, [
    { title: "User", cell: ({ user_id }) => link("user", user_id) },
    { title: "Source", cell: ({ source }) => link("source", source) },
    { title: "Choices", cell: ({ skus }) => skus.join(", ") },
    { title: "Status", cell: ({ status, late }) => [badge(words(status), TONES[status]), late && " ", late && badge("Late")] },
    { title: "Won", cell: ({ sku }) => link("product", sku) },
    { title: "In line", kind: "number", cell: ({ position }) => position !== undefined && number(position) },
    { title: "Actions", kind: "tools", cell: ({ status, user_id }) => status !== "disqualified" && disqualifyButton("user_id", user_id) },
  ]);

  const pager = new Pager(25);
  const entries = new Feed(signal, LIST_MS, () => pager.load(path`/v1/admin/draws/${id}/entries`, { status: list.value }));
  const list = filter("Which entries", LISTS, entries.refresh);
  return [
    card({ title: "By product", size: "half" }, panel(counts, byProduct)),
    card({ title: "By source", hint: `The ${counted(SOURCES_SHOWN, "source")} with the most entries`, size: "half" }, panel(counts, bySource)),
    card({ title: "Entries", hint: "As they arrived, and in drawn order once it is drawn", tools: list },
      panel(entries, (page) => [page.items.length > 0 ? entryTable(page.items) : empty("There are none."), page.buttons])),
  ];
}
