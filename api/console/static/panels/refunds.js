// Payments that no order took.
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { empty, link, table, when } from "../ui/parts.js";
import { shortLink } from "./orders.js";

/** @import { LogEvent } from "../lib/types.js" */

/** The event filter that lists them. */
export const REFUSALS = { type: "payment_refused", newest: "true" };

/** @type {Record<string, string>} */
const CAUSES = {
  cancelled_unpaid: "It came after the order was cancelled",
  cancelled_after_payment: "The order was cancelled after a payment. If this is that payment, you may have refunded it already",
  already_paid: "Another payment had paid the order",
};

/**
 * The event's reason is a code, and then the payment's details if it had any.
 * @param {LogEvent} refusal
 */
export function readRefusal({ reason = "" }) {
  const [code, ...details] = reason.split(": ");
  return { cause: CAUSES[code] ?? words(code), payment: details.join(": ") };
}

/** @param {LogEvent[]} refusals */
export function refundTable(refusals) {
  if (refusals.length === 0) return empty("No payment was refused.");
  return table(refusals, ({ id }) => String(id), [
    { title: "When", cell: ({ at }) => when(at) },
    { title: "Payment", cell: (refusal) => h("bdi", {}, readRefusal(refusal).payment || "No ID was given") },
    { title: "Why", cell: (refusal) => readRefusal(refusal).cause },
    { title: "Order", cell: ({ order_id }) => shortLink("order", order_id) },
    { title: "User", cell: ({ user_id }) => link("user", user_id) },
  ]);
}
