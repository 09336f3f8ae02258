import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { address } from "../lib/route.js";
import { CAPACITY, backendLoad, lanes } from "../panels/capacity.js";
import { hotTable, loadHot, markButton } from "../panels/hot.js";
import { sourceTable } from "../panels/sources.js";
import { latency, outcomes, requestRate, successRate } from "../panels/traffic.js";
import { card, panel } from "../ui/parts.js";

const ROWS = 6;

/**
 * @param {string} title
 * @param {Node} content
 */
const tile = (title, content) => h("section", { class: "card tile" }, h("h2", {}, title), content);

/** @param {AbortSignal} signal */
export function liveView(signal) {
  // These are all the calls that an open console repeats. The benchmark replays them.
  const live = new Feed(signal, 1000, () => get("/v1/admin/live"));
  const capacity = new Feed(signal, 1000, () => get(CAPACITY));
  const hot = new Feed(signal, 2000, () => loadHot(ROWS));
  const sources = new Feed(signal, 2000, () => get(`/v1/admin/sources?limit=${ROWS}`));

  return [
    tile("Requests", panel(live, requestRate)),
    tile("Added to carts", panel(live, successRate)),
    tile("Time to a decision", panel(live, latency)),
    tile("Backend load", panel(capacity, backendLoad)),
    card({ title: "Requests a second, by outcome", size: "two-thirds" }, panel(live, outcomes)),
    card({ title: "Lanes", size: "third" }, panel(live, (data) => lanes(data, capacity), capacity)),
    card({ title: "Hot products", tools: markButton(), size: "half" }, panel(hot, hotTable)),
    card({ title: "Busiest sources", tools: h("a", { href: address("sources") }, "All sources"), size: "half" }, panel(sources, sourceTable)),
  ];
}
