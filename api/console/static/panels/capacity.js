// The lanes and the backend: how loaded they are, and the controls for it.
import { change, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, duration, number, words } from "../lib/format.js";
import { meter } from "../ui/charts.js";
import { ask, field } from "../ui/dialog.js";
import { badge, button, facts } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";
import { figure } from "./traffic.js";

/** @import { Capacity, Lane, Live } from "../lib/types.js" */

export const CAPACITY = "/v1/admin/capacity";

/** A wait that shoppers notice. */
const SLOW_MS = 1000;
const NEARLY_FULL = 0.8;

/**
 * The share in use of whichever cap is nearer.
 * @param {Capacity} capacity
 */
export function backendLoad({ load, max_transactions, max_requests_per_second }) {
  const byTransactions = load.transactions / max_transactions;
  const byRequests = max_requests_per_second > 0 ? load.requests_per_second / max_requests_per_second : 0;
  const share = Math.max(byTransactions, byRequests);
  const note = byRequests > byTransactions
    ? `${number(load.requests_per_second)} of ${number(max_requests_per_second)} requests/s`
    : `${number(load.transactions)} of ${counted(max_transactions, "transaction")}`;
  return figure(`${Math.round(share * 100)}%`, note, meter([{ colour: share < NEARLY_FULL ? "indigo" : "amber", value: share }], 1));
}

/**
 * @param {Live} live
 * @param {import("../lib/feed.js").Feed<Capacity>} backend
 */
export function lanes(live, backend) {
  const capacity = backend.error ? undefined : backend.data;
  return [
    live.worker_instances === 0 && h("p", { class: "notice bad" }, "No worker is reporting, so queued requests will time out."),
    ...live.lanes.map((lane) => laneRow(lane, capacity?.paused_lanes.includes(lane.lane))),
    h("p", { class: "quiet instances" },
      `Running: ${number(live.api_instances)} API · ${counted(live.worker_instances, "worker")}`,
      backend.error ? " · backend not answering" : capacity && ` · ${counted(capacity.instances, "backend")}`),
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
      paused === true && button("Resume", () => attempt(() => setPaused(lane, false), `Resumed ${about}.`), { about, style: "primary" }),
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
    act: () => setPaused(lane, true).then(() => `Paused the ${lane} lane.`),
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
}

/** @param {Capacity} capacity */
export function caps({ max_transactions, max_requests_per_second, load }) {
  return [
    capRow("max_transactions", "Transactions at once", max_transactions, load.transactions, 1),
    capRow("max_requests_per_second", "Requests a second", max_requests_per_second, load.requests_per_second, 0),
  ];
}

/**
 * @param {string} name The field of the API.
 * @param {string} title
 * @param {number} cap
 * @param {number} used
 * @param {number} min
 */
function capRow(name, title, cap, used, min) {
  const edit = () => ask({
    title,
    text: `The cap applies at once. Leave it empty to go back to the backend’s flag${min === 0 ? "; 0 is no cap" : ""}.`,
    fields: [field("Cap", { name: "cap", type: "number", min, step: 1, value: cap })],
    verb: "Save",
    act: (answers) => change("PUT", CAPACITY, { [name]: answers.cap === "" ? null : Number(answers.cap) }).then(() => "Changed the cap."),
  });
  return h("div", { class: "lane" },
    h("header", {}, h("h3", {}, title), button("Change", edit, { about: title.toLowerCase() })),
    facts({ Now: number(used), Cap: cap > 0 ? number(cap) : "None" }));
}
