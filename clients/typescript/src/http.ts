import { invalid, Problem } from "./errors.js";
import type { Call } from "./retry.js";
import { within } from "./signals.js";
import type { Schemas } from "./types.js";

export interface Config {
  /** The server's address, such as http://127.0.0.1:8080. */
  url: string;
  /** A storefront key, or an admin key for the operator's calls. */
  key: string;
  /** How often a call is tried: 8 by default, 1 for no retries. */
  attempts?: number;
  /** Bounds one attempt, on top of any wait that it asks for: 15 s by default, and 10 minutes under /v1/admin. */
  attemptTimeoutMs?: number;
  /** Says whether the `add` in progress must not share a batch, which runs in no caller's async context. */
  alone?: () => boolean;
  /** Replaces the global `fetch`. */
  fetch?: typeof fetch;
}

/** What to send, ready to be sent more than once. */
export interface Message {
  method: string;
  target: string;
  body?: string | Uint8Array;
  headers?: Record<string, string>;
  /** The longest that the server may hold it. */
  waitMs: number;
}

export interface Parts {
  path?: Record<string, string>;
  query?: Record<string, unknown>;
  body?: unknown;
}

const LONGEST_WAIT_MS = 30_000;

/** Makes the message for a route such as "GET /v1/carts/{user_id}". A text or bytes body is sent as it is. */
export function messageOf(route: string, { path = {}, query = {}, body }: Parts): Message {
  const [method = "", template = ""] = route.split(" ");
  const search = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) search.append(name, String(value));
  }
  const target = template.replace(/\{(\w+)\}/g, (_, name: string) => segment(name, path[name])) + (search.size ? `?${search}` : "");
  const message = { method, target, waitMs: search.has("wait") ? LONGEST_WAIT_MS : 0 };
  if (body === undefined || typeof body === "string" || body instanceof Uint8Array) return { ...message, body };
  return { ...message, body: JSON.stringify(body), headers: { "content-type": "application/json" } };
}

function segment(name: string, value = ""): string {
  // fetch resolves dots however they are escaped, which would lead to another route.
  if (/^\.{0,2}$|\p{Cs}/u.test(value)) throw invalid(`${name} cannot be ${JSON.stringify(value)} in a path`);
  return encodeURIComponent(value);
}

/** Sends single attempts to one server. */
export class Http {
  readonly #url: string;
  readonly #config: Config;
  readonly #authorization: string;

  constructor(config: Config) {
    if (!/^https?:\/\/[^/?#@][^?#@]*$/.test(config.url) || !URL.canParse(config.url)) {
      throw new TypeError("the server's URL must look like http://127.0.0.1:8080");
    }
    if (!/^\s*[ -~]+\s*$/.test(config.key ?? "")) throw new TypeError("the key must be one line of ASCII");
    this.#url = config.url.replace(/\/+$/, "");
    this.#config = config;
    this.#authorization = `Bearer ${config.key.trim()}`;
  }

  /** Sends a message once. read takes a success, and any other answer is thrown as a Problem. */
  send<T>(message: Message, call: Partial<Call>, read: (response: Response) => Promise<T>): Promise<T> {
    const { method, target, body } = message;
    const headers: Record<string, string> = { ...message.headers, authorization: this.#authorization };
    if (call.key) {
      // A header is bytes, and the server must see the same UTF-8 as in a batch.
      headers["idempotency-key"] = Buffer.from(call.key).toString("latin1");
      if (call.mayHaveArrived) headers["idempotency-retry"] = "true";
    }
    const timeoutMs = this.#config.attemptTimeoutMs ?? (target.startsWith("/v1/admin/") ? 600_000 : 15_000);
    return within(timeoutMs + message.waitMs, call.signal, async (signal) => {
      // Following a redirect would turn a POST into a GET.
      const response = await (this.#config.fetch ?? fetch)(this.#url + target, { method, headers, body, signal, redirect: "manual" });
      if (!response.ok) throw await problemOf(response);
      return read(response);
    });
  }
}

async function problemOf(response: Response): Promise<Problem> {
  const { status } = response;
  const document = (await response.json().catch(() => null)) as Partial<Schemas["Problem"]> | null;
  if (!document?.code) return new Problem(status, "unexpected_answer", `the answer was ${status}, and not from cartq`, retryAfterMs(response));
  return new Problem(status, document.code, document.detail ?? "", retryAfterMs(response));
}

/** Reads Retry-After in either of its forms. It is zero when absent. */
export function retryAfterMs(response: Response): number {
  const value = response.headers.get("retry-after") ?? "";
  return /^\d+$/.test(value) ? Number(value) * 1000 : Math.max(0, Date.parse(value) - Date.now()) || 0;
}
