import { AsyncResource } from "node:async_hooks";
import { Problem } from "./errors.js";
import type { Http } from "./http.js";
import { unlessAborted } from "./signals.js";
import type { CartRequest, Schemas } from "./types.js";

/** Covers the server's default request timeout, and stays under the 30 s after which many proxies give up. */
export const LONG_POLL = "20s";
const LONG_POLL_MS = 20_000;
// These two keep a batch within the server's limits on bytes and items, and within the
// 1 MB that proxies commonly take. A larger entry goes alone.
const BATCH_ENTRIES = 500;
const MAX_ENTRY_BYTES = 1000;
// How long a batch waits for the call before it, which may be held for seconds.
const PATIENCE_MS = 5;

/** A request's status, and how long after asking for it to ask again. */
export interface Status {
  request: CartRequest;
  retryAfterMs: number;
}

/** One attempt that waits for its batch. */
interface Entry {
  text: string;
  signal?: AbortSignal;
  /** A function has the caller make a call of its own, and is to be called after it. */
  resolve(reply: Status | (() => void)): void;
  reject(error: unknown): void;
}

// A batch belongs to no one caller, so it must not run in the first one's trace.
const nobody = new AsyncResource("cartq.batch");

/** Sends concurrent attempts at one route together, through its batch route. Each caller still does its own retrying. */
export class Batcher {
  #waiting: Entry[] = [];
  #draining = false;

  /** list is the field of the batch's body. */
  constructor(
    private readonly http: Http,
    private readonly path: string,
    private readonly list: string,
  ) {}

  /** Sends an entry in the next batch or, if it has no company, by calling alone. */
  async send(text: string, signal: AbortSignal | undefined, alone: () => Promise<Status>): Promise<Status> {
    if (Buffer.byteLength(text) > MAX_ENTRY_BYTES) return alone();
    const joined = new Promise<Status | (() => void)>((resolve, reject) => this.#waiting.push({ text, signal, resolve, reject }));
    if (!this.#draining) void nobody.runInAsyncScope(() => this.#drain());
    const reply = await unlessAborted(joined, signal);
    return typeof reply === "function" ? alone().finally(reply) : reply;
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#waiting.length > 0) {
      await new Promise(setImmediate); // others of this turn of the event loop may join
      const entries = this.#waiting.splice(0, BATCH_ENTRIES).filter((entry) => !entry.signal?.aborted);
      let patience: NodeJS.Timeout | undefined;
      await new Promise<void>((done) => {
        if (entries.length === 1) entries[0]?.resolve(done);
        else if (entries.length > 1) void this.#post(entries).then(done);
        if (entries.length === 0 || this.#waiting.length > 0) done();
        else patience = setTimeout(done, PATIENCE_MS);
      });
      clearTimeout(patience);
    }
    this.#draining = false;
  }

  /** Makes the call, and sees that every entry is settled. */
  async #post(entries: Entry[]): Promise<void> {
    const message = {
      method: "POST",
      target: `${this.path}?wait=${LONG_POLL}`,
      body: `{"${this.list}":[${entries.map((entry) => entry.text).join(",")}]}`,
      headers: { "content-type": "application/json", accept: "application/x-ndjson" },
      waitMs: LONG_POLL_MS,
    };
    const unsettled = new Map(entries.entries());
    try {
      await this.http.send(message, {}, async (response) => {
        for await (const line of lines(response)) settle(unsettled, JSON.parse(line));
        if (unsettled.size > 0) throw new Error(`the answer to ${this.path} left a request out`);
      });
    } catch (error) {
      // The server has no such route, or a proxy objects to the batch or to some entry.
      const goAlone = error instanceof Problem && error.status >= 400 && error.status < 500 && error.status !== 429;
      for (const entry of unsettled.values()) {
        if (goAlone) entry.resolve(() => {});
        else entry.reject(error);
      }
    }
  }
}

/** A line with one result for several entries gives it to them all, each under its own ID. */
function settle(unsettled: Map<number, Entry>, { indexes, ids, results }: Schemas["BatchAnswer"]): void {
  (indexes ?? [...results.keys()]).forEach((index, position) => {
    const { status_code = 0, request, problem, retry_after = 0 } = results[results.length === 1 ? 0 : position] ?? {};
    const entry = unsettled.get(index);
    if (entry && problem) entry.reject(new Problem(status_code, problem.code, problem.detail, retry_after * 1000));
    else if (entry && request) entry.resolve({ request: { ...request, ...(ids && { id: ids[position] }) }, retryAfterMs: retry_after * 1000 });
    else throw new Error("a result fits no request");
    unsettled.delete(index);
  });
}

async function* lines(response: Response): AsyncGenerator<string> {
  let rest = "";
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const parts = (rest + text).split("\n");
    rest = parts.pop() ?? "";
    yield* parts;
  }
  if (rest) yield rest;
}
