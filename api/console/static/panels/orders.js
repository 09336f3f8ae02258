// Orders and requests in lists, and their lines.
import { h } from "../lib/dom.js";
import { cleaned, number, words } from "../lib/format.js";
import { badge, empty, link, table, when } from "../ui/parts.js";

/** @import { CartRequest, Line, Order } from "../lib/types.js" */

export const ORDER_STATUSES = { created: "Awaiting payment", paid: "Paid", shipped: "Shipped", delivered: "Delivered", cancelled: "Cancelled" };

/** @type {Record<string, string>} */
const NAMES = { ...ORDER_STATUSES, is_queuing: "Queuing", is_requested: "Being decided" };

/** @type {Record<string, import("../ui/parts.js").Tone>} */
const TONES = {
  is_queuing: "warn", is_requested: "warn", succeeded: "good", rejected: "accent", timed_out: "bad",
  created: "warn", paid: "good", shipped: "accent", delivered: "accent",
};

/** @param {string} status A request's or an order's. */
export function statusBadge(status) {
  return badge(NAMES[status] ?? words(status), TONES[status]);
}

/**
 * @param {"request" | "order"} kind
 * @param {string | undefined} id
 */
export function shortLink(kind, id) {
  return link(kind, id, `${words(kind)} …${id?.slice(-6)}`);
}

/**
 * What to search orders for, given text that may have been copied from a short link.
 * @param {string} text
 */
export const orderSearch = (text) => cleaned(text).replace(/^(order\s*)?(…|\.{3})\s*/i, "");

/** @param {Order[]} orders */
export function orderTable(orders) {
  if (orders.length === 0) return empty("No orders.");
  return table(orders, ({ id }) => id, [
    { title: "Order", cell: ({ id, reference }) => h("div", { class: "named" }, shortLink("order", id), reference && h("bdi", { class: "quiet" }, reference)) },
    { title: "Status", cell: ({ status }) => statusBadge(status) },
    { title: "User", cell: ({ user_id }) => link("user", user_id) },
    { title: "Updated", cell: ({ updated_at }) => when(updated_at) },
    { title: "Total", kind: "number", cell: ({ total }) => total },
  ]);
}

/** @param {CartRequest[]} requests */
export function requestTable(requests) {
  if (requests.length === 0) return empty("No accepted requests are on record.");
  return table(requests, ({ id }) => id, [
    { title: "When", cell: ({ accepted_at }) => when(accepted_at) },
    { title: "Request", cell: ({ id }) => shortLink("request", id) },
    { title: "Status", cell: ({ status, reason }) => h("div", { class: "tagged" }, statusBadge(status), reason && words(reason)) },
    { title: "User", cell: ({ user_id }) => link("user", user_id) },
    { title: "Lane", cell: ({ lane }) => words(lane) },
  ]);
}

/** @param {(Line & {expires_at?: string})[]} lines */
export function lineTable(lines) {
  return table(lines, ({ sku }) => sku, [
    {
      title: "Product",
      cell: ({ sku, name, expires_at }) => h("div", { class: "named" },
        link("product", sku, name), expires_at && h("span", { class: "quiet" }, "Held until ", when(expires_at))),
    },
    { title: "Quantity", kind: "number", cell: ({ quantity }) => number(quantity) },
    { title: "Unit price", kind: "number", cell: ({ unit_price }) => unit_price },
  ]);
}
