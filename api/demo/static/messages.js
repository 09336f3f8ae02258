// What the shopper is told, for each result and error.
import { Refusal } from "./server.js";

/** @typedef {{text: string, tone: "good" | "bad" | "waiting" | ""}} Message */

const BUSY = "We are very busy and nothing was added. Please try again.";

/** @type {Record<string, string>} */
const REJECTIONS = {
  sold_out: "Sold out.",
  limit_exceeded: "You have reached the limit per customer.",
  not_on_sale: "This is not on sale right now.",
  unknown_sku: "We no longer sell this.",
  cart_full: "Your cart is full. Remove something first.",
};

/** @type {Record<string, string>} */
const ERRORS = {
  rate_limited: "That was a little fast. Wait a moment and try again.",
  overloaded: BUSY,
  blocked: "We cannot take this request. Please contact us.",
  cart_changed: "Your cart has changed. Check it and order again.",
  cart_empty: "Your hold ran out, so the cart is empty.",
  order_cancelled: "That order was cancelled. You have not been charged.",
};

/**
 * @param {import("./server.js").Result} result
 * @returns {Message}
 */
export function forResult(result) {
  if (result.status === "succeeded") return { text: "Added to your cart.", tone: "good" };
  if (result.may_return) return { text: "All are in other carts. Some may come back, so check again soon.", tone: "bad" };
  return { text: REJECTIONS[result.reason ?? ""] ?? BUSY, tone: "bad" };
}

/**
 * An error that is not known to have changed nothing must not say that it did.
 * @param {unknown} error
 * @returns {Message}
 */
export function forError(error) {
  const known = error instanceof Refusal ? ERRORS[error.code] : undefined;
  return { text: known ?? "We could not confirm that. Check your cart and orders before trying again.", tone: "bad" };
}
