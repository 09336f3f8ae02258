// The list of draws, and the page of one.
import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { duration, number, withZone, words } from "../lib/format.js";
import { address } from "../lib/route.js";
import { entryCards } from "../panels/draw-entries.js";
import { editDraw, endDraw, newDraw } from "../panels/draw-settings.js";
import { Pager } from "../ui/pager.js";
import { badge, button, card, empty, facts, link, panel, table, when } from "../ui/parts.js";

/** @import { Draw } from "../lib/types.js" */

const REFRESH_MS = 2000;

/** @type {Record<string, import("../ui/parts.js").Tone>} */
const TONES = { open: "accent", drawn: "good" };

/** @param {Draw} draw */
function stateBadge({ state, draws_at, seed }) {
  if (state === "open" && Date.parse(draws_at) <= Date.now()) return badge("Being drawn", "warn");
  return badge(state === "ended" && !seed ? "Called off" : words(state), TONES[state]);
}

/**
 * @param {AbortSignal} signal
 * @param {URLSearchParams} params
 */
export function drawsView(signal, params) {
  const id = params.get("id");
  if (!id) return [listCard(signal)];
  /** @type {Feed<Draw>} */
  const feed = new Feed(signal, REFRESH_MS, () => get(path`/v1/draws/${id}`));
  return [card({ title: h("bdi", {}, id), hint: "Draw" }, panel(feed, describeDraw)), ...entryCards(signal, id, feed)];
}

/** @param {AbortSignal} signal */
function listCard(signal) {
  const pager = new Pager(25);
  const feed = new Feed(signal, REFRESH_MS, () => pager.load("/v1/admin/draws"));
  /** @param {Draw[]} draws */
  const list = (draws) => table(draws, ({ id }) => id, [
    { title: "Draw", cell: ({ id }) => h("a", { href: address("draws", { id }) }, h("bdi", {}, id)) },
    { title: "State", cell: stateBadge },
    { title: "Products", cell: ({ skus }) => [link("product", skus[0]), skus.length > 1 && ` and ${number(skus.length - 1)} more`] },
    { title: "Drawn at", cell: ({ draws_at }) => when(draws_at) },
    { title: "Entries", kind: "number", cell: ({ entries }) => number(entries) },
  ]);
  return card({ title: "Draws", hint: "Scarce products, given out in an order that speed cannot buy", tools: button("New draw", newDraw, { style: "primary" }) },
    panel(feed, (page) => [page.items.length > 0 ? list(page.items) : empty("There is no draw.", "Set one up for a product that bots would win."), page.buttons]));
}

/** @param {Draw} draw */
function describeDraw(draw) {
  const running = draw.state !== "ended";
  return h("div", { class: "column" },
    facts({
      State: stateBadge(draw),
      Entries: number(draw.entries),
      Opens: withZone(draw.opens_at),
      "Drawn at": withZone(draw.draws_at),
      Ends: draw.ends_at ? withZone(draw.ends_at) : running && "When you end it",
      Hold: draw.hold_seconds ? duration(draw.hold_seconds * 1000) : "The product’s",
      "Entries per source": number(draw.entries_per_source),
    }),
    facts({
      "Hash of the seed": h("code", { class: "hash" }, draw.seed_hash),
      Seed: draw.seed ? h("code", { class: "hash" }, draw.seed) : "Secret until it is drawn",
    }),
    running && h("div", { class: "tools" }, button("Edit", () => editDraw(draw)), button(draw.seed ? "End" : "Call off", () => endDraw(draw), { style: "danger" })));
}
