// The figures and the chart of the last two minutes.
import { h } from "../lib/dom.js";
import { counted, duration, moment, number } from "../lib/format.js";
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
 */
export function figure(value, note, drawing) {
  return [h("p", { class: "figure" }, h("strong", {}, value), h("span", { class: "quiet" }, note)), drawing];
}

/**
 * @param {number[]} values
 * @param {string} colour
 */
function rate(values, colour) {
  const mean = sum(values.slice(-SMOOTHING_SECONDS)) / SMOOTHING_SECONDS;
  return figure(number(mean), "a second", sparkline({ colour, values }));
}

/** @param {Live} live */
export const requestRate = ({ seconds }) => rate(seconds.map(arrivals), "indigo");

/** @param {Live} live */
export const successRate = ({ seconds }) => rate(seconds.map((second) => second.succeeded), "green");

/** @param {Live} live */
export function latency({ latency: { p50_ms, p99_ms }, seconds }) {
  const drawing = sparkline({ colour: "sky", values: seconds.map((second) => second.p99_ms) });
  if (p99_ms === 0) return figure("–", "nothing decided lately", drawing);
  return figure(duration(p50_ms), `median · p99 ${duration(p99_ms)}`, drawing);
}

/** @param {Live} live */
export function outcomes({ seconds }) {
  const series = OUTCOMES.map((outcome) => ({ ...outcome, values: seconds.map((second) => second[outcome.key]) }));
  const total = sum(series.flatMap(({ values }) => values));
  const tips = seconds.map((second) =>
    [moment(second.at), ...OUTCOMES.filter(({ key }) => second[key] > 0).map(({ key, name }) => `${name}: ${number(second[key])}`)].join("\n"));
  return [
    h("div", { class: "overlaid" },
      stackedBars(`${counted(total, "request")} ended in the last two minutes`, series, tips),
      total === 0 && h("p", { class: "quiet" }, "No requests in the last two minutes. To rehearse a sale, run ", h("code", {}, "cartq drill"), ".")),
    legend(series.map(({ colour, name, values }) => ({ colour, name, value: number(sum(values)) }))),
  ];
}
