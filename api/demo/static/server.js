// The page calls only the shop's own server, which holds the cartq key.

/** Longer than the shop's server can take over a queued request. */
const TIMEOUT_MS = 60_000;
const ATTEMPTS = 3;
const RETRY_MS = 1000;

/** An answer that says that the call changed nothing. */
export class Refusal extends Error {
  /** @param {{code: string, detail: string}} problem */
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

/**
 * @param {string} path
 * @param {RequestInit} [request]
 * @returns {Promise<any>}
 */
export async function call(path, request) {
  const response = await fetch(`api/${path}`, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const answer = await response.json();
  if (response.ok) return answer;
  throw response.status < 500 || answer.code === "overloaded" ? new Refusal(answer) : new Error(answer.detail);
}

/**
 * Sends one click. When the answer is lost it asks again under the same key, so that the click acts once.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {{key: string, sentBefore: boolean}} [click]
 */
export async function send(method, path, body, { key, sentBefore } = { key: crypto.randomUUID(), sentBefore: false }) {
  for (let attempt = 1; ; attempt++) {
    const headers = { "Content-Type": "application/json", "Idempotency-Key": key, "Idempotency-Retry": String(sentBefore || attempt > 1) };
    try {
      return await call(path, { method, headers, body: body && JSON.stringify(body) });
    } catch (error) {
      if (error instanceof Refusal || attempt === ATTEMPTS) throw error;
    }
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}
