// What the shopper is told, for each result and error.
import { Refusal } from "./server.js";
import { atLimit, inCart, now, productOf } from "./state.js";

/** @import { Message } from "./notes.js" */
/** @import { Product } from "./state.js" */
/** @typedef {{status: string, reason?: string, may_return?: boolean}} Result */

const BUSY = "We are very busy and nothing was added. Please try again.";
const AT_LIMIT = "You have reached the limit per customer.";

/** @type {Record<string, string>} */
const REJECTIONS = {
  limit_exceeded: AT_LIMIT,
  not_on_sale: "This is not on sale right now.",
  draw_only: "This is given out by a draw, and others are waiting for it.",
  unknown_sku: "We no longer sell this.",
  cart_full: "Your cart is full. Remove something first.",
  cart_changed: "Your cart changed meanwhile. This is how it is now.",
};

/** @type {Record<string, string>} */
const ERRORS = {
  rate_limited: "That was a little fast. Wait a moment and try again.",
  overloaded: BUSY,
  blocked: "We cannot take this request. Please write to help@comet.example.",
  not_found: "That is no longer in your cart.",
  cart_changed: "Your cart has changed. Check it and order again.",
  draw_not_open: "That draw has ended.",
  cart_empty: "Your hold ran out, so the cart is empty.",
  limit_exceeded: "You have more than the limit per customer. Lower it in your cart, and order again.",
  order_cancelled: "The time to pay ran out, or the order was cancelled. You have not been charged.",
  status_changed: "That order changed meanwhile. This is how it is now.",
  invalid_transition: "That order changed meanwhile. This is how it is now.",
};

const calendar = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" });

/**
 * Says why a product is outside its sale, if it is.
 * @param {Product} product
 */
export function outsideSale({ withdrawn, sale_starts_at, sale_ends_at }) {
  if (withdrawn) return "No longer on sale";
  if (sale_starts_at && now() < Date.parse(sale_starts_at)) return `On sale from ${calendar.format(new Date(sale_starts_at))}`;
  if (sale_ends_at && now() >= Date.parse(sale_ends_at)) return "The sale has ended";
  return undefined;
}

/** @param {boolean | undefined} mayReturn */
const soldOut = (mayReturn) => (mayReturn ? "All are in other carts. Some may come back, so check again soon." : "Sold out.");

/**
 * Why the shopper cannot have one more, as the page knows it. The limit comes
 * before the stock: cartq may answer sold_out when both apply, and units that
 * come back are no use to someone who has their share.
 * @param {string} sku
 */
function obstacle(sku) {
  const product = productOf(sku);
  if (!product) return undefined;
  const closed = outsideSale(product);
  if (closed) return `${closed}.`;
  if (atLimit(product)) return AT_LIMIT;
  if (product.available > 0) return undefined;
  return inCart(sku) >= product.on_hand && product.may_return ? "You have all that are left." : soldOut(product.may_return);
}

/**
 * @param {string} sku
 * @param {Result} result
 * @param {string} success
 * @returns {Message}
 */
export function forResult(sku, { status, reason = "", may_return }, success) {
  if (status === "succeeded") {
    const held = inCart(sku);
    return { text: success, tone: "good", whileTrue: () => held > 0 && inCart(sku) === held };
  }
  const known = ["sold_out", "limit_exceeded", "not_on_sale"].includes(reason) ? obstacle(sku) : undefined;
  const text = known ?? (reason === "sold_out" ? soldOut(may_return) : REJECTIONS[reason] ?? BUSY);
  return { text, tone: "bad", whileTrue: () => obstacle(sku) === text };
}

/**
 * An error that is not known to have changed nothing must not say that it did.
 * @param {unknown} error
 * @returns {Message}
 */
export function forError(error) {
  if (!(error instanceof Refusal)) return { text: "We could not confirm that. Check your cart and orders before trying again.", tone: "bad" };
  if (!(error.code in ERRORS)) console.warn("The shop made a bad call:", error.message);
  return { text: ERRORS[error.code] ?? "Something went wrong on our side, and nothing was changed.", tone: "bad" };
}
