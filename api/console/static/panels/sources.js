// Who is sending requests.
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { meter } from "../ui/charts.js";
import { badge, empty, link, table } from "../ui/parts.js";
import { blockButton, unblockButton } from "./blocks.js";

/** @import { Source } from "../lib/types.js" */

/** In requests a minute. Without it, a lone shopper would fill the bar like a bot. */
const SHORTEST_SCALE = 60;

/** @param {Source[]} items */
export function sourceTable(items) {
  if (items.length === 0) return empty("No request was counted in the last minute.", "The busiest sources appear here, suspected bots first.");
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
