// Says what an event was, in words.
import { h } from "../lib/dom.js";
import { FIELD_NAMES, duration, number, withZone, words } from "../lib/format.js";
import { link } from "../ui/parts.js";
import { readRefusal } from "./refunds.js";

/** @import { Change, LogEvent } from "../lib/types.js" */

/** @type {Record<string, string>} The types that do not read well as they are. */
const NAMES = {
  cart_added: "Added to cart", cart_removed: "Removed from cart", cart_merged: "Taken over from a guest",
  hold_expired: "Hold ran out", hold_released: "Taken out of the cart", order_created: "Order placed", product_updated: "Product changed",
  draw_won: "Won in a draw", draw_drawn: "A draw was drawn", draw_disqualified: "Disqualified from a draw", draw_ended: "A draw ended",
};

/** @type {Record<string, string>} Why a request was rejected or a hold released. Other events have their caller's own text. */
const CAUSES = {
  sold_out: "Sold out", limit_exceeded: "Over the limit per user", not_on_sale: "Not on sale", unknown_sku: "No such product",
  cart_full: "The cart was full", cart_changed: "The cart had changed", failed: "It could not be decided",
  stock_counted: "A count found too few units", stock_adjusted: "Units were taken out of stock", withdrawn: "The product was withdrawn",
  draw_only: "Kept for a draw",
};

/** @param {string} field */
export const fieldName = (field) => words((FIELD_NAMES.get(field) ?? field).replace(/^the /, ""));

/**
 * @param {string} field
 * @param {string} value As the API gives it in a change: text, which is empty for no value.
 */
export function fieldValue(field, value) {
  if (field === "withdrawn") return value === "true" ? "yes" : "no";
  if (value === "") return "none";
  if (field.endsWith("_at") || field === "pay_by") return withZone(value);
  if (field === "hold_seconds") return duration(Number(value) * 1000);
  return field === "on_hand" ? number(Number(value)) : value;
}

/** @param {Change} change */
function describeChange({ field, from, to, location }) {
  return h("span", {}, `${fieldName(field)}${location ? ` at ${location}` : ""} from `, h("bdi", {}, fieldValue(field, from)), " to ", h("bdi", {}, fieldValue(field, to)));
}

/** @param {LogEvent} event */
function describeReason(event) {
  const { type, reason } = event;
  if (!reason) return undefined;
  if (type === "cart_merged") return link("user", reason);
  if (type === "payment_refused") return Object.values(readRefusal(event)).filter(Boolean).join(": ");
  return type === "request_rejected" || type === "hold_released" ? CAUSES[reason] ?? words(reason) : reason;
}

/** @param {LogEvent} event */
export function describeEvent(event) {
  const reason = describeReason(event);
  return h("div", { class: "named" },
    NAMES[event.type] ?? words(event.type), event.changes?.map(describeChange), reason && h("bdi", { class: "quiet" }, reason));
}
