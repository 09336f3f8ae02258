// The lanes and the backend: how loaded they are, and pausing a lane.
import { change, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, duration, number, percent, words } from "../lib/format.js";
import { CAPACITY, SLOW_MS, capInWords } from "../lib/health.js";
import { meter } from "../ui/charts.js";
import { ask } from "../ui/dialog.js";
import { badge, button, facts } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";
import { figure } from "./traffic.js";

/** @import { Health } from "../lib/health.js" */
/** @import { Capacity, Lane, Live } from "../lib/types.js" */

const NEARLY_FULL = 0.7;

/**
 * The share in use of whichever cap is nearer.
 * @param {Health} health
 */
export function backendLoad({ capacity: { data: capacity }, backendFault }) {
  if (backendFault || !capacity) return figure("–", backendFault ?? "", meter([], 1), backendFault ? "bad" : "");
  // The backend keeps some room for bursts, so it is at its cap before the load reaches 100%.
  if (capacity.at_cap) return figure("At cap", capInWords(capacity, capacity.at_cap), meter([{ colour: "red", value: 1 }], 1), "bad");
  const { load, max_transactions, max_requests_per_second } = capacity;
  const byTransactions = load.transactions / max_transactions;
  const byRequests = max_requests_per_second > 0 ? load.requests_per_second / max_requests_per_second : 0;
  const share = Math.max(byTransactions, byRequests);
  const note = byRequests > byTransactions
    ? `${number(load.requests_per_second)} of ${number(max_requests_per_second)} requests/s`
    : `${number(load.transactions)} of ${counted(max_transactions, "transaction")}`;
  return figure(percent(share), note, meter([{ colour: share < NEARLY_FULL ? "indigo" : "amber", value: share }], 1));
}

/**
 * @param {Live} live
 * @param {Health} health
 */
export function lanes(live, { capacity: { data }, backendFault }) {
  const capacity = backendFault ? undefined : data;
  const backends = backendFault ?? (capacity && counted(capacity.instances, "backend"));
  return [
    ...live.lanes.map((lane) => laneRow(lane, capacity?.paused_lanes.includes(lane.lane))),
    h("p", { class: "quiet instances" },
      `Running: ${number(live.api_instances)} API · ${counted(live.worker_instances, "worker")}`, backends && ` · ${backends}`),
  ];
}

/**
 * @param {Lane} load
 * @param {boolean | undefined} paused Undefined while the backend cannot say.
 */
function laneRow({ lane, backlog, wait_ms, decided_per_second }, paused) {
  const about = `the ${lane} lane`;
  return h("div", { class: "lane", "data-key": lane },
    h("header", {},
      h("h3", {}, words(lane), " ", paused ? badge("Paused", "bad") : wait_ms >= SLOW_MS && badge("Behind", "warn")),
      paused === true && button("Resume", () => attempt(() => setPaused(lane, false)), { about, style: "primary" }),
      paused === false && button("Pause", () => askToPause(lane), { about })),
    facts({ Backlog: number(backlog), Wait: duration(wait_ms), "Decided/s": number(decided_per_second) }));
}

/** @param {string} lane */
function askToPause(lane) {
  ask({
    title: `Pause the ${lane} lane?`,
    text: "Nothing in it reaches the database until you resume it. Its requests time out or are turned away, and hold nothing.",
    verb: "Pause",
    danger: true,
    act: () => setPaused(lane, true),
  });
}

/**
 * @param {string} lane
 * @param {boolean} paused
 */
async function setPaused(lane, paused) {
  // Read afresh, so as not to undo what a colleague did to the other lane.
  const others = /** @type {Capacity} */ (await get(CAPACITY)).paused_lanes.filter((name) => name !== lane);
  await change("PUT", CAPACITY, { paused_lanes: paused ? [...others, lane] : others });
  return `${paused ? "Paused" : "Resumed"} the ${lane} lane.`;
}
