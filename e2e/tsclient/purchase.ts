// A purchase through a client that is generated from the server's OpenAPI document.
// The test writes schema.d.ts beside this file with openapi-typescript.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

const { CARTQ_URL, CARTQ_STOREFRONT_KEY } = process.env;
const [user_id, sku] = process.argv.slice(2);

const cartq = createClient<paths>({ baseUrl: CARTQ_URL, headers: { Authorization: `Bearer ${CARTQ_STOREFRONT_KEY}` } });

async function answer<T>(call: Promise<{ data?: T; error?: components["schemas"]["Problem"] }>): Promise<T> {
  const { data, error } = await call;
  if (data === undefined) throw new Error(`${error?.code}: ${error?.detail}`);
  return data;
}

const newKey = () => ({ "Idempotency-Key": crypto.randomUUID() });

let request = await answer(cartq.POST("/v1/cart-requests", {
  params: { header: newKey() },
  body: { user_id, items: [{ sku, quantity: 2 }] },
}));
while (request.id && (request.status === "is_queuing" || request.status === "is_requested")) {
  request = await answer(cartq.GET("/v1/cart-requests/{id}", { params: { path: { id: request.id }, query: { wait: "10s" } } }));
}
if (request.status !== "succeeded") throw new Error(`${request.status}: ${request.reason}`);

const cart = await answer(cartq.GET("/v1/carts/{user_id}", { params: { path: { user_id } } }));
const order = await answer(cartq.POST("/v1/orders", {
  params: { header: newKey() },
  body: { user_id, cart_version: cart.version },
}));
await answer(cartq.POST("/v1/orders/{id}/status", { params: { path: { id: order.id } }, body: { status: "paid" } }));
console.log(order.id);
