// Who is sending requests, and blocking them.
import { change, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { meter } from "../ui/charts.js";
import { ask, choice, field } from "../ui/dialog.js";
import { badge, button, empty, link, table } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";

/** @import { Page, Source } from "../lib/types.js" */

export const BLOCK_DURATIONS = { "10m": "10 minutes", "1h": "1 hour", "24h": "1 day" };

/** In requests a minute. Without it, a lone shopper would fill the bar like a bot. */
const SHORTEST_SCALE = 60;

/** @param {Page<Source>} page */
export function sourceTable({ items }) {
  if (items.length === 0) return empty("No requests in the last minute.", "The busiest sources appear here, suspected bots first.");
  const scale = Math.max(SHORTEST_SCALE, ...items.map((source) => source.requests_per_minute));
  return table(items, ({ source }) => source, [
    { title: "Source", cell: (row) => h("div", { class: "tagged" }, link("source", row.source), sourceBadge(row)) },
    {
      title: "Requests/min",
      kind: "bar",
      cell: ({ requests_per_minute: value, suspected_bot, blocked }) => h("div", { class: "rate" },
        h("b", {}, number(value)), meter([{ value, colour: blocked ? "grey" : suspected_bot ? "red" : "indigo" }], scale)),
    },
    { title: "Actions", kind: "tools", cell: (row) => (row.blocked ? unblockButton(row.source) : blockButton(row.source, row.suspected_bot)) },
  ]);
}

/** @param {Source} source */
function sourceBadge({ blocked, suspected_bot }) {
  return blocked ? badge("Blocked") : suspected_bot && badge("Likely bot", "bad");
}

/** @param {string} [source] Without one, the dialog asks for it. */
export function askToBlock(source) {
  ask({
    title: source ? `Block ${source}?` : "Block a source",
    text: "Its cart requests are refused, and what it holds already stays. Many shoppers can share one address.",
    fields: [
      source === undefined && field("Source", { name: "source", required: true }),
      choice("For", "duration", { ...BLOCK_DURATIONS, "": "Until unblocked" }),
      field("Reason (optional)", { name: "reason" }),
    ],
    verb: "Block",
    danger: true,
    async act(answers) {
      const target = source ?? answers.source;
      const body = { duration: answers.duration || undefined, reason: answers.reason || undefined };
      await change("PUT", path`/v1/admin/blocks/${target}`, body);
      return `Blocked ${target}.`;
    },
  });
}

/**
 * @param {string} source
 * @param {boolean} [urgent]
 */
export function blockButton(source, urgent = false) {
  return button("Block", () => askToBlock(source), { about: source, style: urgent && "danger" });
}

/** @param {string} source */
export function unblockButton(source) {
  const unblock = () => change("DELETE", path`/v1/admin/blocks/${source}`);
  return button("Unblock", () => attempt(unblock, `Unblocked ${source}.`), { about: source });
}
