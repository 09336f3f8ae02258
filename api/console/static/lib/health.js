// How the deployment is doing. Every page's status line reads it, and so does Live.
import { get } from "./api.js";
import { Feed } from "./feed.js";
import { duration, moment, number, percent } from "./format.js";
import { describe, hasCode } from "./problem.js";

/** @import { Capacity, Live, Outcome, Page, Webhook } from "./types.js" */
/** @typedef {{text: string, tone: "warn" | "bad"}} Trouble */

export const CAPACITY = "/v1/admin/capacity";

const REFRESH_MS = 1000;
/** Counted from the last answer, which came a refresh before the unanswered call. */
const SILENT_MS = 3000;
/** A wait that shoppers notice. */
export const SLOW_MS = 1000;
/** Shares are of this many seconds, as the server's percentiles are. */
const LATELY_SECONDS = 10;

/** @type {Outcome[]} */
const ENDINGS = ["succeeded", "rejected", "door", "timed_out", "rate_limited", "blocked", "overloaded"];

/**
 * Counts the requests that ended in the last few seconds.
 * @param {Live} live
 * @param {Outcome[]} [outcomes]
 */
export function endedLately({ seconds }, outcomes = ENDINGS) {
  return seconds.slice(-LATELY_SECONDS).flatMap((second) => outcomes.map((outcome) => second[outcome])).reduce((sum, count) => sum + count, 0);
}

/** @param {Feed<unknown>} feed */
function isSilent({ error, waitingSince }) {
  return Boolean(error) || (waitingSince !== undefined && Date.now() - waitingSince.getTime() >= SILENT_MS - REFRESH_MS);
}

export class Health {
  /** @param {AbortSignal} signal */
  constructor(signal) {
    /** @type {Feed<Live>} */
    this.live = new Feed(signal, REFRESH_MS, () => get("/v1/admin/live"));
    /** @type {Feed<Capacity>} */
    this.capacity = new Feed(signal, REFRESH_MS, () => get(CAPACITY));
    /** @type {Feed<Page<Webhook>>} Less often, as this one asks the database. */
    this.webhooks = new Feed(signal, 5 * REFRESH_MS, () => get("/v1/admin/webhooks"));
  }

  get serverIsSilent() {
    return isSilent(this.live);
  }

  /** Why the backend's figures cannot be trusted, if they cannot. */
  get backendFault() {
    if (isSilent(this.capacity)) return "backend not answering";
    return this.capacity.data?.database_down ? "database down" : undefined;
  }

  /** @returns {Trouble[]} What is wrong, causes before their effects. */
  troubles() {
    const { data: live, error, waitingSince = new Date() } = this.live;
    if (this.serverIsSilent) {
      const cause = error && !hasCode(error, "unanswered", "too_slow") ? ` ${describe(error)}` : "";
      return [{ text: `The server is not answering, so what you see is as of ${moment(waitingSince)}.${cause}`, tone: "bad" }];
    }
    return [...this.#backendTroubles(), ...(live ? queueTroubles(live) : []), ...(this.webhooks.data?.items.flatMap(webhookTroubles) ?? [])];
  }

  /** @returns {Trouble[]} */
  #backendTroubles() {
    const capacity = this.capacity.data;
    if (isSilent(this.capacity)) return [{ text: "The backend is not answering.", tone: "bad" }];
    if (!capacity) return [];
    if (capacity.database_down) return [{ text: "The database is down, so nothing can be added to a cart.", tone: "bad" }];
    /** @type {Trouble[]} */
    const troubles = capacity.paused_lanes.map((lane) => ({ text: `The ${lane} lane is paused.`, tone: "bad" }));
    if (capacity.at_cap) troubles.push({ text: `The backend is at its cap of ${capInWords(capacity, capacity.at_cap)}.`, tone: "warn" });
    return troubles;
  }
}

/**
 * @param {Capacity} capacity
 * @param {import("./types.js").Cap} cap
 */
export function capInWords(capacity, cap) {
  return `${number(capacity[cap])} ${cap === "max_transactions" ? "transactions at once" : "requests a second"}`;
}

/** @param {Live} live */
function queueTroubles(live) {
  /** @type {Trouble[]} */
  const troubles = [];
  if (live.worker_instances === 0) troubles.push({ text: "No worker is reporting, so queued requests will time out.", tone: "bad" });
  for (const [outcome, happened] of /** @type {const} */ ([["timed_out", "timed out"], ["overloaded", "were turned away"]])) {
    const count = endedLately(live, [outcome]);
    if (count > 0) troubles.push({ text: `${percent(count / endedLately(live))} of requests ${happened} in the last ${LATELY_SECONDS} s.`, tone: "bad" });
  }
  for (const { lane, wait_ms } of live.lanes) {
    if (wait_ms >= SLOW_MS) troubles.push({ text: `The ${lane} lane is ${duration(wait_ms)} behind.`, tone: "warn" });
  }
  return troubles;
}

/**
 * @param {Webhook} webhook
 * @returns {Trouble[]}
 */
function webhookTroubles({ origin, state, lag_seconds }) {
  const BEHIND_SECONDS = 60;
  if (state === "stopped") return [{ text: `The webhook to ${origin} has missed events, and has stopped.`, tone: "bad" }];
  if (lag_seconds > BEHIND_SECONDS) return [{ text: `The webhook to ${origin} is ${duration(lag_seconds * 1000)} behind.`, tone: "warn" }];
  return state === "failing" ? [{ text: `The webhook to ${origin} is failing.`, tone: "warn" }] : [];
}
