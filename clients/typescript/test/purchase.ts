// Buys through the installed package, and waits for the webhook that tells of it.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Cartq, type Schemas, verifyWebhook } from "@cartq/client";

const { CARTQ_URL = "", CARTQ_STOREFRONT_KEY = "", CARTQ_WEBHOOK_SECRET = "", WEBHOOK_PORT } = process.env;
const [user_id, sku] = process.argv.slice(2);
const cartq = new Cartq({ url: CARTQ_URL, key: CARTQ_STOREFRONT_KEY });

const receiver = createServer(async (request, response) => {
  for (const event of verifyWebhook(CARTQ_WEBHOOK_SECRET, await buffer(request), request.headers)) receiver.emit(event.type, event);
  response.setHeader("connection", "close").end();
}).listen(Number(WEBHOOK_PORT), "127.0.0.1");
const told = once(receiver, "order_paid");

const result = await cartq.add({ user_id, items: [{ sku, quantity: 2 }] });
if (result.status !== "succeeded") throw new Error(`${result.status}: ${result.reason}`);
const cart = await cartq.call("GET /v1/carts/{user_id}", { path: { user_id } });
const order = await cartq.call("POST /v1/orders", { body: { user_id, cart_version: cart.version } });
await cartq.call("POST /v1/orders/{id}/status", { path: { id: order.id }, body: { status: "paid" } });

const [event] = (await told) as Schemas["Event"][];
receiver.close();
console.log(event.order_id);

// The compiler must refuse each of these.
export async function mistakes(): Promise<void> {
  // @ts-expect-error no such route
  await cartq.call("PUT /v1/orders");
  // @ts-expect-error the path is missing
  await cartq.call("GET /v1/carts/{user_id}");
  // @ts-expect-error the body is missing
  await cartq.call("POST /v1/orders", {});
  // @ts-expect-error no such status
  await cartq.call("POST /v1/orders/{id}/status", { path: { id: "" }, body: { status: "payed" } });
  // @ts-expect-error no such parameter
  await cartq.call("GET /v1/admin/orders", { query: { colour: "red" } });
  // @ts-expect-error an amount is a string
  order.total satisfies number;
  // These it must take.
  (await cartq.call("GET /v1/admin/export")) satisfies string;
  (await cartq.call("DELETE /v1/admin/blocks/{source}", { path: { source: "" } })) satisfies undefined;
  await cartq.call("PUT /v1/admin/blocks/{source}", { path: { source: "" } });
  await cartq.call("POST /v1/admin/imports", { body: new Uint8Array(), query: { dry_run: true } });
}
