// The pieces that pages are made of.
import { h, update } from "../lib/dom.js";
import { moment, withZone } from "../lib/format.js";
import { describe, hasCode } from "../lib/problem.js";
import { address } from "../lib/route.js";

/** @import { Content } from "../lib/dom.js" */
/** @import { Feed } from "../lib/feed.js" */
/** @typedef {"good" | "warn" | "bad" | "accent" | ""} Tone */

/**
 * @param {{title: Content, hint?: Content, tools?: Content, size?: "third" | "half" | "two-thirds"}} heading
 * @param {...Content} content
 */
export function card({ title, hint, tools, size }, ...content) {
  return h("section", { class: `card ${size ?? ""}` },
    h("header", {},
      h("div", {}, h("h2", {}, title), hint && h("p", { class: "quiet" }, hint)),
      tools && h("div", { class: "tools" }, tools)),
    ...content);
}

/**
 * Shows a feed: a placeholder at first, then its data, and what is wrong when it fails.
 * @template T
 * @param {Feed<T>} feed
 * @param {(data: T) => Content} render
 * @param {AbortSignal} [signal] The page's, for a feed that outlives the page.
 */
export function panel(feed, render, signal) {
  const element = h("div", { class: "panel", tabindex: -1 }, h("div", { class: "loading", role: "img", "aria-label": "Loading" }));
  const draw = () => {
    const { data, error } = feed;
    element.classList.toggle("stale", Boolean(error));
    if (hasCode(error, "not_implemented")) update(element, empty(describe(error)));
    else if (error || data !== undefined) {
      // That the server is not answering is said once, above the page.
      const explain = Boolean(error) && (data === undefined || !hasCode(error, "unanswered"));
      const trouble = explain && h("p", { class: "notice bad", "data-key": "trouble" }, `${describe(error)} Trying again…`);
      update(element, [trouble, data !== undefined && h("div", { class: "data", "data-key": "data" }, render(data))]);
    }
  };
  feed.subscribe(draw, signal);
  draw();
  return element;
}

/**
 * @param {string} text
 * @param {string} [advice]
 */
export function empty(text, advice) {
  return h("div", { class: "empty" }, h("p", {}, text), advice && h("p", { class: "quiet" }, advice));
}

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {{about?: string, style?: "primary" | "danger" | false, off?: boolean}} [options] about tells a row's button from its like.
 */
export function button(text, onclick, { about, style, off } = {}) {
  return h("button", { type: "button", onclick, class: style, "aria-label": about && `${text} ${about}`, "aria-disabled": off && "true" }, text);
}

/**
 * A link to what is known of something. bdi keeps a right-to-left name from reordering its neighbours.
 * @param {"request" | "user" | "order" | "product" | "source"} kind
 * @param {string | undefined} id
 * @param {string} [text]
 */
export function link(kind, id, text = id) {
  return id !== undefined && h("a", { href: address("lookup", { kind, q: id }), title: id }, h("bdi", {}, text));
}

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time, title: withZone(time) }, moment(time));
}

/**
 * A heading within a card.
 * @param {string} text
 * @param {Content} [tools]
 */
export function section(text, tools) {
  return h("header", { class: "section", "data-key": text }, h("h3", {}, text), tools);
}

/**
 * Labelled values. Those that are false or undefined are left out.
 * @param {Record<string, Content>} values
 */
export function facts(values) {
  return h("dl", { class: "facts" }, Object.entries(values).map(([name, value]) =>
    value !== false && value !== undefined && h("div", {}, h("dt", {}, name), h("dd", {}, value))));
}

/**
 * A table, which a narrow screen shows as a list.
 * @template T
 * @param {T[]} rows
 * @param {(row: T) => string} keyOf
 * @param {{title: string, kind?: "number" | "bar" | "tools", cell: (row: T) => Content}[]} columns
 */
export function table(rows, keyOf, columns) {
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map(({ title, kind }) =>
      h("th", { scope: "col", class: kind }, h("span", { class: kind === "tools" && "unseen" }, title))))),
    h("tbody", {}, rows.map((row) => h("tr", { "data-key": keyOf(row) }, columns.map(({ title, kind, cell }) =>
      h("td", { class: kind, "data-title": title }, cell(row)))))));
}
