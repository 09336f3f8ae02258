// Calls to the server. The session's cookie goes along by itself; no script holds a key.

const TIMEOUT_MS = 10_000;
/** For the calls that go through the whole catalogue. */
export const LONG_TIMEOUT_MS = 30 * 60_000;

/**
 * Fires "answered" or "unanswered" after every call, "changed" after every
 * change, and "signed-out" when the session has ended.
 */
export const events = new EventTarget();

/** Why a call failed. */
export class Problem extends Error {
  /** @param {{code: string, detail: string}} document */
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @param {...string} codes
 */
export function hasCode(error, ...codes) {
  return error instanceof Problem && codes.includes(error.code);
}

/**
 * A handler for catch that turns the given refusals into undefined.
 * @param {...string} codes
 * @returns {(error: unknown) => undefined}
 */
export function allow(...codes) {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}

/**
 * Words an error for the operator.
 * @param {unknown} error
 */
export function describe(error) {
  if (hasCode(error, "not_implemented")) return "Not available here: the shop’s own procedure keeps the inventory.";
  const text = error instanceof Error ? error.message : String(error);
  // A detail that starts with a field's name, such as on_hand, keeps its case.
  return text.replace(/^[a-z](?![a-z]*_)/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}

/**
 * Tags a template, so that each value is escaped for its place in a path or query.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number | boolean)} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/**
 * Makes a query of the values that are not empty, as the API may refuse an empty one.
 * @param {Record<string, string>} values
 */
export function query(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value !== ""));
}

/** Makes an idempotency key. randomUUID would not do, as plain HTTP lacks it. */
export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** @typedef {{method?: string, body?: BodyInit, headers?: Record<string, string>, timeoutMs?: number}} Call */

/**
 * @param {string} url
 * @param {Call} call
 */
async function send(url, { method = "GET", body, headers, timeoutMs = TIMEOUT_MS }) {
  const signal = AbortSignal.timeout(timeoutMs);
  const response = await fetch(url, { method, body, signal, headers: { "Cartq-Console": "1", ...headers } }).catch(() => undefined);
  // One slow call, as to a backend that hangs, says nothing of the server as a whole.
  if (signal.aborted) throw new Error("the answer is taking too long");
  events.dispatchEvent(new Event(response ? "answered" : "unanswered"));
  if (!response) throw new Problem({ code: "unanswered", detail: "the server did not answer" });
  if (response.ok) return response;
  const problem = new Problem(await response.json().catch(() => ({ detail: `the server answered ${response.status}` })));
  if (problem.code === "signed_out") events.dispatchEvent(new Event("signed-out"));
  throw problem;
}

/**
 * Calls the API, and leaves the answer's body to the caller.
 * @param {string} to
 * @param {Call} call
 */
export function open(to, call) {
  return send(path`api?to=${to}`, call);
}

/**
 * @param {string} to
 * @param {number} [timeoutMs]
 * @returns {Promise<any>}
 */
export async function get(to, timeoutMs) {
  return (await open(to, { timeoutMs })).json();
}

/**
 * @param {"PUT" | "POST" | "DELETE"} method
 * @param {string} to
 * @param {object} [body]
 * @param {string} [key] An idempotency key, for a POST that may be sent again.
 */
export async function change(method, to, body, key = newKey()) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
  await open(to, { method, headers, body: body && JSON.stringify(body) });
  events.dispatchEvent(new Event("changed"));
}

/** @returns {Promise<boolean>} */
export async function isSignedIn() {
  return (await (await send("session", {})).json()).signed_in;
}

/** @param {string} key */
export function signIn(key) {
  return send("session", { method: "POST", body: JSON.stringify({ key }) });
}

export function signOut() {
  return send("session", { method: "DELETE" });
}
