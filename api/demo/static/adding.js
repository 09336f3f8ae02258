// Adding to the cart. A request outlives the page that sent it, so its key is
// stored until its result is known. After a reload, or on the next click after
// "We could not confirm that", the same key asks what became of it.
import { Refusal, send } from "./server.js";

/** By then the shopper has seen their cart, and a click means another unit. */
const REMEMBERED_MS = 120_000;

/**
 * The key of an earlier click whose result is not known.
 * @param {string} sku
 * @returns {string | undefined}
 */
export function unsettledKey(sku) {
  const click = JSON.parse(sessionStorage.getItem(`adding ${sku}`) ?? "null");
  return click && Date.now() - click.at < REMEMBERED_MS ? click.key : undefined;
}

/**
 * @param {string} sku
 * @returns {Promise<import("./messages.js").Result>}
 */
export async function addOne(sku) {
  const earlier = unsettledKey(sku);
  const key = earlier ?? crypto.randomUUID();
  const settle = () => sessionStorage.removeItem(`adding ${sku}`);
  sessionStorage.setItem(`adding ${sku}`, JSON.stringify({ key, at: Date.now() }));
  try {
    const result = await send("POST", "cart/items", { sku, quantity: 1 }, { key, sentBefore: earlier !== undefined });
    settle();
    return result;
  } catch (error) {
    if (error instanceof Refusal) settle();
    throw error;
  }
}
