// Tables of what happened: events, orders, requests and their lines.
import { h } from "../lib/dom.js";
import { number, signed, words } from "../lib/format.js";
import { badge, empty, link, table, when } from "../ui/parts.js";

/** @import { CartRequest, Line, LogEvent, Order } from "../lib/types.js" */

/** @type {Record<string, import("../ui/parts.js").Tone>} */
const TONES = {
  is_queuing: "warn", is_requested: "warn", succeeded: "good", rejected: "accent", timed_out: "bad",
  created: "warn", paid: "good", shipped: "accent", delivered: "accent",
};

/** @type {Record<string, string>} The statuses and event types that do not read well as they are. */
const NAMES = {
  is_queuing: "Queuing", is_requested: "Being decided", created: "Awaiting payment",
  cart_added: "Added to cart", cart_removed: "Removed from cart",
};

/** @param {string} code */
const nameOf = (code) => NAMES[code] ?? words(code);

/** @param {string} status A request's or an order's. */
export function statusBadge(status) {
  return badge(nameOf(status), TONES[status]);
}

/**
 * @param {"request" | "order"} kind
 * @param {string | undefined} id
 */
function shortLink(kind, id) {
  return link(kind, id, `${words(kind)} …${id?.slice(-6)}`);
}

/** @param {LogEvent[]} events */
export function eventTable(events) {
  if (events.length === 0) return empty("Nothing is on record.");
  return table(events, ({ id }) => String(id), [
    { title: "When", cell: ({ at }) => when(at) },
    { title: "What", cell: ({ type, reason }) => h("div", { class: "named" }, nameOf(type), reason && h("bdi", { class: "quiet" }, reason)) },
    { title: "Product", cell: ({ sku, quantity }) => [quantity ? `${number(quantity)} × ` : undefined, link("product", sku)] },
    { title: "User", cell: ({ user_id }) => link("user", user_id) },
    { title: "Part of", cell: ({ order_id, request_id }) => shortLink("order", order_id) || shortLink("request", request_id) },
    { title: "On sale", kind: "number", cell: ({ delta }) => delta !== 0 && signed(delta) },
  ]);
}

/** @param {Order[]} orders */
export function orderTable(orders) {
  if (orders.length === 0) return empty("No orders.");
  return table(orders, ({ id }) => id, [
    { title: "Order", cell: ({ id, reference }) => (reference ? link("order", id, reference) : shortLink("order", id)) },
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
