import { Batcher, LONG_POLL, type Status } from "./batch.js";
import { Undecided } from "./errors.js";
import { type Config, Http, type Message, messageOf, type Parts, retryAfterMs } from "./http.js";
import { begin, type Call, type CallOptions, retry } from "./retry.js";
import { sleep } from "./signals.js";
import type { Answer, Basket, CartRequest, FinalRequest, Input, Route, Schemas } from "./types.js";

/** Spans about ten seconds, enough for a server to restart. */
const DEFAULT_ATTEMPTS = 8;
/** Spaces out polls of a server that does not hold them. */
const MIN_POLL_GAP_MS = 100;
/** A repeated count could undo a shipment that was made in between. */
const NEVER_RETRIED: Route = "PUT /v1/admin/stock/{sku}";

/**
 * Calls a cartq server. Share one, so that concurrent calls of `add` share batches.
 *
 * A refusal is thrown as a `Problem`. A POST or PATCH that may or may not have happened is an `Undecided`.
 */
export class Cartq {
  readonly #http: Http;
  readonly #attempts: number;
  readonly #alone: () => boolean;
  readonly #submits: Batcher;
  readonly #polls: Batcher;

  constructor(config: Config) {
    this.#http = new Http(config);
    this.#attempts = config.attempts ?? DEFAULT_ATTEMPTS;
    this.#alone = config.alone ?? (() => false);
    this.#submits = new Batcher(this.#http, "/v1/cart-requests/batch", "requests");
    this.#polls = new Batcher(this.#http, "/v1/cart-requests/statuses", "ids");
  }

  /**
   * Submits a basket and waits for its final status. A rejection or a timeout is a result, and no error.
   * After an `Undecided` the items may yet be held. After any other error the request was not accepted.
   */
  async add(basket: Basket, options: CallOptions = {}): Promise<FinalRequest> {
    const body = JSON.parse(JSON.stringify(basket)) as Basket; // a retry must send what the first attempt did
    const final = await begin(options, true, (call) => {
      const entry = () => ({ ...body, idempotency_key: call.key, idempotency_retry: call.mayHaveArrived || undefined });
      const message = () => messageOf("POST /v1/cart-requests", { query: { wait: LONG_POLL }, body });
      return this.#untilFinal(call, () => this.#status(this.#submits, entry(), message, call));
    });
    // A batch's answer does not repeat these two.
    return final.id ? { ...final, user_id: body.user_id, source: body.source || body.user_id } : final;
  }

  /** Sets the total of a line that is in the cart, and waits as `add` does. Lowering always succeeds. */
  async setQuantity(user_id: string, sku: string, change: Schemas["QuantityChange"], options: CallOptions = {}): Promise<FinalRequest> {
    const message = messageOf("PATCH /v1/carts/{user_id}/items/{sku}", { path: { user_id, sku }, query: { wait: LONG_POLL }, body: change });
    return begin(options, true, (call) =>
      this.#untilFinal(call, async () => {
        const status = await this.#http.send(message, call, readStatus);
        // A change that needs no queue is answered with the cart.
        return "items" in status.request ? { request: { status: "succeeded", lane: "normal" }, retryAfterMs: 0 } : status;
      }),
    );
  }

  /** Makes any call of the API, as in `call("GET /v1/carts/{user_id}", { path: { user_id } })`. */
  async call<R extends Route>(
    route: R,
    ...[input, options = {}]: {} extends Input<R> ? [input?: Input<R>, options?: CallOptions] : [input: Input<R>, options?: CallOptions]
  ): Promise<Answer<R>> {
    const message = messageOf(route, (input ?? {}) as Parts);
    const keyed = message.method === "POST" || message.method === "PATCH";
    const attempts = route === NEVER_RETRIED ? 1 : this.#attempts;
    return begin(options, keyed, (call) => retry(call, attempts, () => this.#http.send(message, call, readAnswer))) as Promise<Answer<R>>;
  }

  /** Submits, and then polls until the status is final. */
  async #untilFinal(call: Call, submit: () => Promise<Status>): Promise<FinalRequest> {
    let asked = 0;
    const ask = (of: Call, send: () => Promise<Status>) =>
      retry(of, this.#attempts, () => {
        asked = performance.now();
        return send();
      });
    let { request, retryAfterMs } = await ask(call, submit);
    try {
      while (request.status === "is_queuing" || request.status === "is_requested") {
        // Time that the server held the call for counts towards its Retry-After.
        await sleep(asked + Math.max(retryAfterMs, MIN_POLL_GAP_MS) - performance.now(), call.signal);
        const poll = { ...call, key: undefined };
        const id = request.id ?? "";
        const message = () => messageOf("GET /v1/cart-requests/{id}", { path: { id }, query: { wait: LONG_POLL } });
        ({ request, retryAfterMs } = await ask(poll, () => this.#status(this.#polls, id, message, poll)));
      }
    } catch (error) {
      throw new Undecided(call.key ?? "", error);
    }
    return request as FinalRequest;
  }

  /** Makes one attempt: as an entry of a batch if it can, and else as the message. */
  #status(batcher: Batcher, entry: unknown, message: () => Message, call: Call): Promise<Status> {
    const alone = () => this.#http.send(message(), call, readStatus);
    return this.#alone() ? alone() : batcher.send(JSON.stringify(entry), call.signal, alone);
  }
}

async function readStatus(response: Response): Promise<Status> {
  return { request: (await response.json()) as CartRequest, retryAfterMs: retryAfterMs(response) };
}

async function readAnswer(response: Response): Promise<unknown> {
  if (response.status === 204) return undefined;
  return /csv|yaml/.test(response.headers.get("content-type") ?? "") ? response.text() : response.json();
}
