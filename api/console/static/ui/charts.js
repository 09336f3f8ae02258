// Charts as SVG that stretches to its box. Their text is HTML, which does not stretch.
import { h, svg } from "../lib/dom.js";
import { compact } from "../lib/format.js";

/** @typedef {{colour: string, values: number[]}} Series colour is a class in charts.css. */

const HEIGHT = 100;
const BAR_WIDTH = 0.78;

/**
 * The least round number that is at least value, and whose half is round too.
 * @param {number} value
 */
function roundUp(value) {
  const least = Math.max(2, value);
  const magnitude = 10 ** Math.floor(Math.log10(least));
  return magnitude * ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= least) ?? 10);
}

/**
 * @param {number} width
 * @param {string} kind
 * @param {string | undefined} label Without one the drawing only repeats nearby text.
 * @param {SVGElement[]} shapes
 */
function canvas(width, kind, label, shapes) {
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return svg("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, preserveAspectRatio: "none", class: kind, ...meaning }, shapes);
}

/**
 * One stacked bar a second.
 * @param {string} label
 * @param {Series[]} series
 * @param {string[]} tips What each bar says when pointed at.
 * @param {number} unknown How many of the first bars have no figures, which is not the same as zero.
 */
export function stackedBars(label, series, tips, unknown) {
  const totals = tips.map((_, i) => series.reduce((sum, { values }) => sum + values[i], 0));
  const top = roundUp(Math.max(...totals));
  const floors = tips.map(() => HEIGHT);
  const stacks = series.map(({ colour, values }) => {
    const bars = values.map((value, i) => {
      const height = (value / top) * HEIGHT;
      floors[i] -= height;
      return value > 0 ? `M${i} ${floors[i]}h${BAR_WIDTH}v${height}h-${BAR_WIDTH}z` : "";
    });
    return svg("path", { class: colour, d: bars.join("") });
  });
  const targets = tips.map((tip, x) => svg("rect", { class: "target", x, width: 1, height: HEIGHT }, svg("title", {}, tip)));
  return h("div", { class: "chart" },
    h("div", { class: "y-axis", "aria-hidden": "true" }, [top, top / 2, 0].map((value) => h("span", {}, compact(value)))),
    canvas(tips.length, "plot", label, [svg("rect", { class: "unknown", width: unknown, height: HEIGHT }), ...stacks, ...targets]),
    h("div", { class: "x-axis", "aria-hidden": "true" }, ["2 min ago", "1 min ago", "now"].map((text) => h("span", {}, text))));
}

/**
 * A small line without axes.
 * @param {Series} series
 */
export function sparkline({ colour, values }) {
  const top = Math.max(1, ...values);
  const last = Math.max(1, values.length - 1);
  const line = values.map((value, i) => `${i ? "L" : "M"}${i} ${HEIGHT - (value / top) * HEIGHT}`).join("");
  return canvas(last, `sparkline ${colour}`, undefined,
    values.length < 2 ? [] : [svg("path", { class: "area", d: `${line}V${HEIGHT}H0z` }), svg("path", { class: "line", d: line })]);
}

/**
 * A horizontal bar, of which each part fills its share of whole.
 * @param {{colour: string, value: number}[]} parts
 * @param {number} whole
 * @param {string} [label]
 */
export function meter(parts, whole, label) {
  let filled = 0;
  const shapes = parts.map(({ colour, value }) => {
    const width = whole > 0 ? (value / whole) * 100 : 0;
    filled += width;
    return svg("rect", { class: colour, x: filled - width, width, height: HEIGHT });
  });
  return canvas(100, "meter", label, label ? [svg("title", {}, label), ...shapes] : shapes);
}

/** @param {{colour: string, name: string, value?: string}[]} entries */
export function legend(entries) {
  return h("ul", { class: "legend" }, entries.map(({ colour, name, value }) =>
    h("li", {}, h("i", { class: colour }), name, value && h("b", {}, value))));
}
