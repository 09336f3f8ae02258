// Calls to the server. The session's cookie goes along by itself; no script holds a key.
import { Problem } from "./problem.js";

const TIMEOUT_MS = 10_000;
/** For the calls that go through the whole catalogue. */
export const LONG_TIMEOUT_MS = 30 * 60_000;
/**
 * A browser opens six connections to a server. Reads that hang on the database
 * must leave some for the status line and for the operator's changes.
 */
const READS_AT_ONCE = 3;
/** The reads that the server answers from memory, and that therefore need not wait their turn. */
const FROM_MEMORY = /^\/v1\/admin\/(live|capacity|blocks|auto-block|hot-products|top-products|sources\?)/;

/** Fires "changed" when all that is on show should be read again, and "signed-out" when the session has ended. */
export const events = new EventTarget();

export function refreshAll() {
  events.dispatchEvent(new Event("changed"));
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
 * Makes a query of the values that are not empty, as the API refuses an empty one. A list repeats its name.
 * @param {Record<string, string | string[]>} values
 */
export function query(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value !== ""));
}

/** Makes an idempotency key. randomUUID would not do, as plain HTTP lacks it. */
export function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** @typedef {{method?: string, body?: BodyInit, headers?: Record<string, string>, timeoutMs?: number, signal?: AbortSignal}} Call */

/**
 * @param {string} url
 * @param {Call} call
 */
async function send(url, { method = "GET", body, headers, timeoutMs = TIMEOUT_MS, signal = AbortSignal.timeout(timeoutMs) }) {
  const response = await fetch(url, { method, body, signal, headers: { "Cartq-Console": "1", ...headers } }).catch(() => undefined);
  if (response?.ok) return response;
  // An error that is no problem document is a proxy's, speaking for a server that is gone.
  const problem = new Problem(await response?.json().catch(() => undefined) ?? { code: signal.aborted ? "too_slow" : "unanswered", detail: "" });
  if (problem.code === "signed_out") events.dispatchEvent(new Event("signed-out"));
  throw problem;
}

/**
 * Calls the API at once, and leaves the answer's body to the caller.
 * @param {string} to
 * @param {Call} [call]
 */
export function open(to, call = {}) {
  return send(path`api?to=${to}`, call);
}

/** @type {Set<Promise<unknown>>} */
const reads = new Set();

/**
 * @param {string} to
 * @returns {Promise<any>}
 */
export async function get(to) {
  if (FROM_MEMORY.test(to)) return (await open(to)).json();
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  while (reads.size >= READS_AT_ONCE) await Promise.race(reads).catch(() => {});
  /** @type {Promise<any>} */
  const read = open(to, { signal }).then((response) => response.json()).finally(() => reads.delete(read));
  reads.add(read);
  return read;
}

/**
 * @param {"PUT" | "POST" | "PATCH" | "DELETE"} method
 * @param {string} to
 * @param {object} [body]
 * @param {string} [key] An idempotency key, for a POST that may be sent again.
 * @returns {Promise<any>} The answer's body, if it has one.
 */
export async function change(method, to, body, key = newKey()) {
  const headers = { "Content-Type": "application/json", "Idempotency-Key": key };
  // Even a refusal may mean that what is on show is out of date.
  const response = await open(to, { method, headers, body: body && JSON.stringify(body) }).finally(refreshAll);
  return response.json().catch(() => undefined);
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
