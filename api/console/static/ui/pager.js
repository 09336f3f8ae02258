import { get, query, refreshAll } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button } from "./parts.js";

/** @import { Page } from "../lib/types.js" */

/** A filtered page can be empty and still have more behind it. Each such call scans the database for a second. */
const MOST_CALLS = 3;

/** Walks through a list to its end. Only the page on show is refreshed. */
export class Pager {
  /** @type {string[]} The cursor of each page up to the one on show. */
  #cursors = [""];
  #list = "";
  #size;

  /** @param {number} size */
  constructor(size) {
    this.#size = size;
  }

  /**
   * Loads the page on show, which is the first if the filters have changed.
   * @param {string} route
   * @param {Record<string, string | string[]>} [filters]
   * @returns {Promise<{items: any[], buttons: HTMLElement | false}>}
   */
  async load(route, filters = {}) {
    const list = `${route}?${query(filters)}`;
    if (list !== this.#list) [this.#list, this.#cursors] = [list, [""]];
    const cursors = this.#cursors;
    /** @type {Page<any>} */
    let page = { items: [], next: cursors.at(-1) };
    for (let calls = 0; page.next !== undefined && page.items.length === 0 && calls < MOST_CALLS; calls++) {
      page = await get(`${route}?${query({ ...filters, limit: String(this.#size), after: page.next })}`);
    }
    return { items: page.items, buttons: this.#buttons(cursors, page.next) };
  }

  /**
   * @param {string[]} cursors
   * @param {string | undefined} next
   */
  #buttons(cursors, next) {
    /**
     * @param {string} text
     * @param {string[] | false} to
     */
    const turn = (text, to) => button(text, () => {
      if (!to) return;
      this.#cursors = to;
      refreshAll();
    }, { off: !to });
    return (cursors.length > 1 || next !== undefined) && h("p", { class: "pager", "data-key": "pager" },
      turn("Previous", cursors.length > 1 && cursors.slice(0, -1)),
      h("span", { class: "quiet" }, `Page ${number(cursors.length)}${next === undefined ? ", the last" : ""}`),
      turn("Next", next !== undefined && [...cursors, next]));
  }
}
