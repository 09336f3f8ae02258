// The retry cases that every client passes, against a server that follows a script.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { describe, test } from "node:test";
import { Cartq, Undecided } from "@cartq/client";

const { answers, cases } = JSON.parse(readFileSync(process.env.RETRY_CASES, "utf8"));
const basket = { user_id: "u", items: [{ sku: "A", quantity: 1 }] };

// Without jitter, two callers retry together and so stay in a batch.
Math.random = () => 0.5;

/** Follows the script for each key by itself. A request's ID is its key. */
async function scripted(t, script) {
  const seen = { a: [], b: [], batches: 0 };
  const server = createServer(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : {};
    const batch = body.requests?.map((entry) => [entry.idempotency_key, entry.idempotency_retry ? "retry" : "submit"]) ?? body.ids?.map((id) => [id, "poll"]);
    const alone = request.method === "GET"
      ? [request.url.match(/(\w+)\?/)[1], "poll"]
      : [request.headers["idempotency-key"], request.headers["idempotency-retry"] ? "retry" : "submit"];
    if (batch) seen.batches++;
    const results = (batch ?? [alone]).map(([key, kind]) => {
      const { status, code, ...answer } = answers[script[Math.min(seen[key].push(kind), script.length) - 1]];
      return { ...answer, status_code: status, request: answer.request && { ...answer.request, id: key }, problem: code && { code, detail: "as scripted" } };
    });
    const [first] = results;
    if (!first.status_code) return request.socket.destroy();
    if (batch && !first.text) return response.end(JSON.stringify({ results }));
    response.writeHead(first.status_code, { "retry-after": first.retry_after ?? 0, location: "/login" });
    response.end(first.text ?? JSON.stringify(first.request ?? first.problem));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return { seen, cartq: new Cartq({ url: `http://127.0.0.1:${server.address().port}`, key: "key", attempts: 3 }) };
}

describe("the shared retry cases", { concurrency: true }, () => {
  for (const wanted of cases) {
    for (const keys of [["a"], ["a", "b"]]) {
      test(`${wanted.name}, with ${keys.length} callers`, async (t) => {
        const { cartq, seen } = await scripted(t, wanted.answers);
        const began = performance.now();
        await Promise.all(keys.map(async (key) => {
          const [{ value, reason }] = await Promise.allSettled([cartq.add(basket, { key, timeoutMs: 60_000 })]);
          const undecided = reason instanceof Undecided;
          assert.equal(value?.status, wanted.fails ? undefined : "succeeded", reason);
          assert.equal(undecided && reason.key, Boolean(wanted.undecided) && key);
          assert.equal((undecided ? reason.cause : reason)?.code, wanted.code);
          assert.deepEqual(seen[key], wanted.sent);
          assert.ok(performance.now() - began >= (wanted.at_least_ms ?? 0));
        }));
        assert.equal(seen.batches > 0, keys.length > 1);
      });
    }
  }
});

test("a call that never connected is not undecided, and a stock count is sent once", async () => {
  let calls = 0;
  const fetch = async () => {
    calls++;
    throw new TypeError("fetch failed", { cause: { code: "ECONNREFUSED" } });
  };
  const cartq = new Cartq({ url: "http://127.0.0.1:1", key: "key", attempts: 2, fetch });
  await assert.rejects(cartq.add(basket), TypeError);
  await assert.rejects(cartq.call("PUT /v1/admin/stock/{sku}", { path: { sku: "A" }, body: { on_hand: 1 } }), TypeError);
  assert.equal(calls, 3);
});
