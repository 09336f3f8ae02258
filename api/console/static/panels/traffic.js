// The figures and the chart of the last two minutes.
import { h } from "../lib/dom.js";
import { counted, duration, moment, number, percent } from "../lib/format.js";
import { SLOW_MS, endedLately } from "../lib/health.js";
import { legend, sparkline, stackedBars } from "../ui/charts.js";

/** @import { Live, Outcome, Second } from "../lib/types.js" */

/** @type {{key: Outcome, name: string, colour: string}[]} */
const OUTCOMES = [
  { key: "succeeded", name: "Succeeded", colour: "green" },
  { key: "rejected", name: "Rejected", colour: "indigo" },
  { key: "door", name: "Rejected early", colour: "sky" },
  { key: "rate_limited", name: "Too fast", colour: "amber" },
  { key: "blocked", name: "Blocked", colour: "grey" },
  { key: "overloaded", name: "Overloaded", colour: "pink" },
  { key: "timed_out", name: "Timed out", colour: "red" },
];

/** Rates are means over this many seconds, or they would be too jumpy to read. */
const SMOOTHING_SECONDS = 5;

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {Second} second */
const arrivals = (second) => second.accepted + second.door + second.rate_limited + second.blocked + second.overloaded;

/**
 * @param {string} value
 * @param {string} note
 * @param {Node} drawing
 * @param {import("../ui/parts.js").Tone} [tone]
 */
export function figure(value, note, drawing, tone = "") {
  return [h("p", { class: `figure ${tone}` }, h("strong", {}, value), h("span", { class: "quiet" }, note)), drawing];
}

/**
 * The seconds since the server started. It knows nothing of those before.
 * @param {Live} live
 */
function countedSeconds({ seconds, counted_since }) {
  return seconds.filter(({ at }) => Date.parse(at) >= Date.parse(counted_since));
}

/**
 * @param {Live} live
 * @param {(second: Second) => number} count
 */
function rate(live, count) {
  const latest = countedSeconds(live).slice(-SMOOTHING_SECONDS);
  return number(sum(latest.map(count)) / Math.max(1, latest.length));
}

/** @param {Live} live */
export function requestRate(live) {
  return figure(rate(live, arrivals), "a second", sparkline({ colour: "indigo", values: live.seconds.map(arrivals) }));
}

/**
 * A low share is no fault while a product sells out, so only requests that got no decision colour it.
 * @param {Live} live
 */
export function successShare(live) {
  const succeeded = (/** @type {Second} */ second) => second.succeeded;
  const drawing = sparkline({ colour: "green", values: live.seconds.map(succeeded) });
  const ended = endedLately(live);
  if (ended === 0) return figure("–", "nothing ended lately", drawing);
  const tone = endedLately(live, ["timed_out", "overloaded"]) > 0 ? "bad" : "";
  return figure(percent(endedLately(live, ["succeeded"]) / ended), `of requests · ${rate(live, succeeded)} a second`, drawing, tone);
}

/** @param {Live} live */
export function latency({ latency: { p50_ms, p99_ms }, seconds }) {
  const drawing = sparkline({ colour: "sky", values: seconds.map((second) => second.p99_ms) });
  if (p99_ms === 0) return figure("–", "nothing ended lately", drawing);
  return figure(duration(p50_ms), `median · p99 ${duration(p99_ms)}`, drawing, p50_ms >= SLOW_MS ? "warn" : "");
}

/** @param {Live} live */
export function outcomes(live) {
  const { seconds } = live;
  const series = OUTCOMES.map((outcome) => ({ ...outcome, values: seconds.map((second) => second[outcome.key]) }));
  const total = sum(series.flatMap(({ values }) => values));
  const tips = seconds.map((second) =>
    [moment(second.at), ...OUTCOMES.filter(({ key }) => second[key] > 0).map(({ key, name }) => `${name}: ${number(second[key])}`)].join("\n"));
  const unknown = seconds.length - countedSeconds(live).length;
  const period = unknown > 0 ? `since this server started at ${moment(live.counted_since)}` : "in the last two minutes";
  return [
    h("div", { class: "overlaid" },
      stackedBars(`${counted(total, "request")} ended ${period}`, series, tips, unknown),
      total === 0 && h("p", { class: "quiet" }, `No request has ended ${period}. To rehearse a sale, run `, h("code", {}, "cartq drill"), ".")),
    legend(series.map(({ colour, name, values }) => ({ colour, name, value: number(sum(values)) }))),
    unknown > 0 && total > 0 && h("p", { class: "quiet" }, `This server started at ${moment(live.counted_since)}, and has no figures from before.`),
  ];
}
