// The event log, filtered and paged.
import { refreshAll } from "../lib/api.js";
import { number, signed } from "../lib/format.js";
import { filter } from "../ui/fields.js";
import { Pager } from "../ui/pager.js";
import { empty, link, table, when } from "../ui/parts.js";
import { describeEvent } from "./events.js";
import { shortLink } from "./orders.js";

/** @import { LogEvent } from "../lib/types.js" */

/** @type {Record<string, string[]>} The types of event that each choice shows. */
const KINDS = {
  Everything: [],
  "Stock changes": ["stock_counted", "stock_adjusted"],
  "Product changes": ["product_created", "product_updated", "product_deleted"],
  "Cart changes": ["cart_added", "cart_removed", "cart_merged", "cart_restored"],
  "Lost holds": ["hold_expired", "hold_released"],
  "Rejected requests": ["request_rejected"],
  Orders: [
    "order_created", "order_paid", "order_shipped", "order_delivered", "order_cancelled", "order_over_limit", "order_revived", "order_updated",
    "order_items_added", "order_items_cancelled", "order_items_shipped", "order_items_returned",
  ],
  Draws: ["draw_won", "draw_drawn", "draw_disqualified", "draw_ended"],
  "Refused payments": ["payment_refused"],
};

/** The events of one product, user or order, or all of them. */
export class History {
  #pager = new Pager(25);
  #kind = "Everything";
  #about;

  /** @param {{sku?: string, user_id?: string, order_id?: string}} about */
  constructor(about) {
    this.#about = about;
  }

  async load() {
    const page = await this.#pager.load("/v1/admin/events", { ...this.#about, type: KINDS[this.#kind], newest: "true" });
    const nothing = page.buttons ? "Nothing more was found here." : "Nothing is on record.";
    return {
      isEmpty: page.items.length === 0 && this.#kind === "Everything",
      content: [page.items.length > 0 ? eventTable(page.items) : empty(nothing), page.buttons],
    };
  }

  filter() {
    return filter("Kind of event", Object.fromEntries(Object.keys(KINDS).map((kind) => [kind, kind])), (kind) => {
      this.#kind = kind;
      refreshAll();
    }, this.#kind);
  }
}

/** @param {LogEvent[]} events */
export function eventTable(events) {
  return table(events, ({ id }) => String(id), [
    { title: "When", cell: ({ at }) => when(at) },
    { title: "What", cell: describeEvent },
    { title: "Product", cell: ({ sku, quantity }) => [quantity ? `${number(quantity)} × ` : undefined, link("product", sku)] },
    { title: "User", cell: ({ user_id }) => link("user", user_id) },
    { title: "Part of", cell: ({ order_id, request_id }) => shortLink("order", order_id) || shortLink("request", request_id) },
    { title: "Available", kind: "number", cell: ({ delta }) => delta !== 0 && signed(delta) },
  ]);
}
