import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { address } from "../lib/route.js";
import { hotTable, loadHot, markButton } from "../panels/hot.js";
import { backendLoad, lanes } from "../panels/lanes.js";
import { sourceTable } from "../panels/sources.js";
import { latency, outcomes, requestRate, successShare } from "../panels/traffic.js";
import { card, panel } from "../ui/parts.js";

const ROWS = 6;

/**
 * @param {string} title
 * @param {Node} content
 */
const tile = (title, content) => h("section", { class: "card tile", "aria-label": title }, h("h2", {}, title), content);

/**
 * @param {AbortSignal} signal
 * @param {URLSearchParams} _
 * @param {import("../lib/health.js").Health} health
 */
export function liveView(signal, _, health) {
  // These and health's are all the calls that an open console repeats. The benchmark replays them.
  const hot = new Feed(signal, 2000, () => loadHot(ROWS));
  const sources = new Feed(signal, 2000, () => get(`/v1/admin/sources?limit=${ROWS}`));

  /** @param {(live: import("../lib/types.js").Live) => import("../lib/dom.js").Content} render */
  const live = (render) => panel(health.live, render, signal);
  return [
    tile("Requests", live(requestRate)),
    tile("Added to carts", live(successShare)),
    tile("Time to a result", live(latency)),
    tile("Backend load", live(() => backendLoad(health))),
    card({ title: "Requests a second, by outcome", size: "two-thirds" }, live(outcomes)),
    card({ title: "Lanes", size: "third" }, live((data) => lanes(data, health))),
    card({ title: "Hot products", tools: markButton(), size: "half" }, panel(hot, hotTable)),
    card({ title: "Busiest sources", tools: h("a", { href: address("sources") }, "All sources"), size: "half" },
      panel(sources, (page) => sourceTable(page.items))),
  ];
}
