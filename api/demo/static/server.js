// The page calls only the shop's own server, which holds the cartq key.

/**
 * @typedef {{sku: string, name: string, unit_price: string,
 *   stock: {on_hand: number, available: number, held: number, locked: number}}} Product
 * @typedef {{sku: string, name: string, quantity: number, unit_price: string, expires_at: string}} Line
 * @typedef {{id: string, status: string, total: string, pay_by: string, items: {name: string, quantity: number}[]}} Order
 * @typedef {{now: string, drop: string, products: Product[], orders: Order[],
 *   cart: {version: number, total: string, items: Line[]}}} State
 * @typedef {{status: string, reason?: string, may_return?: boolean}} Result
 */

/** Longer than the shop's server can take over a queued request. */
const TIMEOUT_MS = 60_000;

/** A call that failed, with the problem document's code if there was one. */
export class Refusal extends Error {
  /** @param {string} code */
  constructor(code) {
    super(code);
    this.code = code;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: { "Content-Type": "application/json", "Idempotency-Key": crypto.randomUUID() },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.code);
  return answer;
}
