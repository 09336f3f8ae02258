import { events } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button } from "./parts.js";

/** The API's largest page. */
const MAX_LIMIT = 1000;

/** How much of a list is shown. A list that refreshes cannot add pages, so it asks for a longer one. */
export class More {
  /** @param {number} limit */
  constructor(limit) {
    this.limit = limit;
  }

  /** @param {import("../lib/types.js").Page<unknown>} page */
  button({ items, next }) {
    if (next === undefined || items.length < this.limit) return undefined;
    if (this.limit === MAX_LIMIT) return h("p", { class: "more quiet" }, `These are the first ${number(MAX_LIMIT)}.`);
    return h("p", { class: "more" }, button("Show more", () => {
      this.limit = Math.min(MAX_LIMIT, this.limit * 4);
      events.dispatchEvent(new Event("changed"));
    }));
  }
}
