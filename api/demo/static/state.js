// What the server last said, which is all that the page shows.
import { call } from "./server.js";

/**
 * @typedef {{sku: string, name: string, unit_price: string, available: number, on_hand: number, may_return?: boolean,
 *   per_user_limit?: number, sale_starts_at?: string, sale_ends_at?: string, withdrawn?: boolean}} Product
 * @typedef {{sku: string, name: string, quantity: number, unit_price: string, added_at: string, expires_at: string}} Line
 * @typedef {{sku: string, quantity: number, at: string, reason: string}} LostLine
 * @typedef {{id: string, status: string, total: string, pay_by: string, created_at: string,
 *   items: {sku: string, name: string, quantity: number, cancelled: number, returned: number}[], history: {status: string, at: string}[]}} Order
 * @typedef {{version: number, total: string, items: Line[], lost?: LostLine[]}} Cart
 * @typedef {{state: string, draws_at: string, entries: number}} Draw
 * @typedef {{status: string, skus: string[], sku?: string, position?: number}} Entry
 * @typedef {{drop: string, draw: {skus: string[], draw?: Draw, entry?: Entry}, products: Product[], cart: Cart, orders: Order[]}} State
 */

/** @type {State} */
export let state = { drop: "", draw: { skus: [] }, products: [], cart: { version: 0, total: "0", items: [] }, orders: [] };

/** Fires "fresh" when the state has been read, and "offline" when it could not be. */
export const events = new EventTarget();

/** How far the server's clock is ahead of the browser's. */
let clockSkewMs = 0;
let asked = 0;
let shown = 0;

/** The server's time, in milliseconds. */
export const now = () => Date.now() + clockSkewMs;

export async function refresh() {
  const turn = ++asked;
  const latest = await call("state").catch(() => undefined);
  if (turn < shown) return; // a newer answer came first
  shown = turn;
  if (latest) {
    state = latest;
    clockSkewMs = Date.parse(latest.now) - Date.now();
  }
  events.dispatchEvent(new Event(latest ? "fresh" : "offline"));
}

/** @param {string} sku */
export const productOf = (sku) => state.products.find((product) => product.sku === sku);

/** @param {{quantity: number}[]} items */
export const units = (items) => items.reduce((sum, { quantity }) => sum + quantity, 0);

/** @param {string} sku */
export const inCart = (sku) => units(state.cart.items.filter((line) => line.sku === sku));

/**
 * Whether the shopper has all that one customer may. Orders count too.
 * @param {Product} product
 */
export function atLimit({ sku, per_user_limit = Infinity }) {
  const ordered = state.orders.filter(({ status }) => status !== "cancelled").flatMap(({ items }) => items);
  const kept = ordered.filter((item) => item.sku === sku).map(({ quantity, cancelled, returned }) => ({ quantity: quantity - cancelled - returned }));
  return inCart(sku) + units(kept) >= per_user_limit;
}
