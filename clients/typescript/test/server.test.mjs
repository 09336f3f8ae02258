// The client against a real server.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";
import { Cartq, Undecided, verifyWebhook } from "@cartq/client";
import { Webhook } from "standardwebhooks";

const { CARTQ_URL: url, CARTQ_ADMIN_KEY: key, CARTQ_WEBHOOK_SECRET: secret } = process.env;
const cartq = new Cartq({ url, key });
const one = (user_id, sku, quantity = 1) => ({ user_id, items: [{ sku, quantity }] });
const times = (n, make) => Promise.all(Array.from({ length: n }, (_, i) => make(i)));
const stock = (sku) => cartq.call("POST /v1/admin/imports", { body: `sku,name,unit_price,on_hand\n${sku},Thing,1.00,5000\n` });
const held = async (sku) => (await cartq.call("GET /v1/products/{sku}", { path: { sku } })).stock.held;

test("each caller of a batch gets its own answer, and keeps its own context", async () => {
  await stock("CROWD");
  const caller = new AsyncLocalStorage();
  const calls = [];
  const watched = new Cartq({
    url, key, alone: () => caller.getStore() === 5,
    fetch: (target, init) => {
      calls.push([target.includes("/batch"), caller.getStore()]);
      return fetch(target, init);
    },
  });
  const faulty = [one("u", "CROWD", 0), one("\ud800", "CROWD"), { ...one("u", "CROWD"), colour: "red" }];
  await times(1200, (i) => caller.run(i, async () => {
    const adding = watched.add(faulty[i % 6] ?? one(`crowd-${i}`, "CROWD"));
    if (faulty[i % 6]) return assert.rejects(adding, { name: "Problem", code: "invalid_request" });
    const added = await adding;
    assert.equal(added.user_id, `crowd-${i}`);
    if (i % 50 === 3) assert.deepEqual(added, await cartq.call("GET /v1/cart-requests/{id}", { path: { id: added.id } }));
  }));
  assert.equal(await held("CROWD"), 600);
  assert.deepEqual(calls, [[false, 5], [true, undefined], [true, undefined], [true, undefined]]);
});

test("neither a slow nor a cancelled caller holds up others", async (t) => {
  await Promise.all([stock("SLOW"), stock("QUICK")]);
  await cartq.call("PUT /v1/admin/hot-products/{sku}", { path: { sku: "SLOW" } });
  const pause = (...paused_lanes) => cartq.call("PUT /v1/admin/capacity", { body: { paused_lanes } });
  await pause("hot");
  t.after(() => pause());
  const leaving = new AbortController();
  const slow = cartq.add(one("patient", "SLOW"));
  const left = cartq.add(one("leaver", "SLOW"), { signal: leaving.signal }).catch((error) => error);
  assert.equal((await cartq.add(one("other", "QUICK"))).status, "succeeded");
  leaving.abort();
  const undecided = await left;
  assert.ok(undecided instanceof Undecided);
  await assert.rejects(cartq.add(one("hasty", "SLOW"), { timeoutMs: 20, key: "k" }), { name: "Undecided", key: "k" });
  await pause();
  assert.equal((await slow).status, "succeeded");
  await Promise.all([cartq.add(one("leaver", "SLOW"), { resume: undecided.key }), cartq.add(one("hasty", "SLOW"), { resume: "k" })]);
  assert.equal(await held("SLOW"), 3);
});

test("a key is the same key alone and in a batch, and callers go alone if batches are refused", async () => {
  await stock("KEYS");
  const old = new Cartq({ url, key, fetch: async (target, init) => (target.includes("/batch") ? new Response("", { status: 405 }) : fetch(target, init)) });
  const keys = ["靴 é", " padded "];
  for (const client of [cartq, old]) await Promise.all(keys.map((key) => client.add(one("u", "KEYS"), { key })));
  assert.equal(await held("KEYS"), 2);
  await assert.rejects(cartq.add(one("u", "KEYS"), { key: "a\nb" }), { code: "invalid_request" });
});

test("any other call can be made, with any name that fetch can address", async () => {
  const sku = "靴/黒 50%?#";
  await stock(sku);
  await cartq.add(one(sku, sku));
  assert.equal((await cartq.setQuantity(sku, sku, { quantity: 3 })).status, "succeeded");
  assert.equal((await cartq.setQuantity(sku, sku, { quantity: 2 })).status, "succeeded");
  assert.equal((await cartq.setQuantity(sku, sku, { quantity: 9999 })).reason, "sold_out");
  await assert.rejects(cartq.call("DELETE /v1/carts/{user_id}/items/{sku}", { path: { user_id: sku, sku: ".." } }), { code: "invalid_request" });
  assert.equal(await held(sku), 2);
  assert.deepEqual((await cartq.call("GET /v1/availability", { query: { sku: ["none", sku] } })).items.map((item) => item.sku), [sku]);
  assert.ok((await cartq.call("GET /v1/admin/export")).includes(sku));
  assert.equal(await cartq.call("DELETE /v1/admin/blocks/{source}", { path: { source: sku } }), undefined);
  await assert.rejects(cartq.call("POST /v1/orders", { body: { user_id: "nobody" } }), { status: 409, code: "cart_empty" });
  for (const url of ["", "127.0.0.1:8080", "ftp://localhost", "http://", "http://localhost/?x"]) assert.throws(() => new Cartq({ url, key }), TypeError);
  assert.throws(() => new Cartq({ url, key: undefined }), TypeError);
});

test("a webhook must be signed, whole and recent", () => {
  const body = '{"type":"events","data":[{"id":1}]}';
  const signed = (at) => new Headers({
    "webhook-id": "m", "webhook-timestamp": Math.floor(at / 1000), "webhook-signature": new Webhook(secret).sign("m", new Date(at), body),
  });
  assert.deepEqual(verifyWebhook(secret, body, signed(Date.now())), [{ id: 1 }]);
  assert.throws(() => verifyWebhook(secret, body.replace("1", "2"), signed(Date.now())), /signature/);
  assert.throws(() => verifyWebhook(secret, body, signed(Date.now() - 600_000)), /old/);
  assert.throws(() => verifyWebhook(secret, body, {}), /header/);
});
