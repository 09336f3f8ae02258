import { randomUUID } from "node:crypto";
import { invalid, Problem, Undecided } from "./errors.js";
import { sleep, within } from "./signals.js";

export interface CallOptions {
  /** The idempotency key, in place of a random one. Derive it from the shopper's action, and a double click acts once. */
  key?: string;
  /** The key of an `Undecided`, to learn what became of that call. */
  resume?: string;
  signal?: AbortSignal;
  /** Bounds the whole call, with its retries. */
  timeoutMs?: number;
}

/** One call, over all its attempts. */
export interface Call {
  key?: string;
  /** Set once an attempt got no answer, and so may have taken effect. */
  mayHaveArrived: boolean;
  signal?: AbortSignal;
  deadline: number;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

/** Runs work as a call that keeps to the options. A keyed one is safe to repeat. */
export async function begin<T>(options: CallOptions, keyed: boolean, work: (call: Call) => Promise<T>): Promise<T> {
  const given = options.resume || options.key;
  if (given && /[\p{Cc}\p{Cs}]/u.test(given)) throw invalid("the idempotency key contains a control character or broken text");
  const { signal, timeoutMs = Infinity } = options;
  const call: Call = {
    key: keyed ? given || randomUUID() : undefined,
    mayHaveArrived: Boolean(options.resume),
    signal,
    deadline: performance.now() + timeoutMs,
  };
  return timeoutMs === Infinity ? work(call) : within(timeoutMs, signal, (signal) => work({ ...call, signal }));
}

/** Sends a call, and repeats it while that can help. It is the only place that retries. */
export async function retry<T>(call: Call, attempts: number, send: () => Promise<T>): Promise<T> {
  const failure = (error: unknown) => (call.key && call.mayHaveArrived ? new Undecided(call.key, error) : error);
  if (call.signal?.aborted) throw failure(call.signal.reason);
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      const verdict = judge(error);
      if (verdict === "refused") throw error;
      call.mayHaveArrived ||= verdict === "unheard";
      const backoff = Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), LONGEST_PAUSE_MS) * (0.5 + Math.random());
      const delay = backoff + (error instanceof Problem ? error.retryAfterMs : 0);
      if (verdict === "shut out" || attempt >= attempts || performance.now() + delay > call.deadline) throw failure(error);
      await sleep(delay, call.signal).catch((reason) => Promise.reject(failure(reason)));
    }
  }
}

type Verdict =
  | "refused" // a repeat would get the same answer
  | "shut out" // a repeat would be refused too, but an earlier attempt may have taken effect
  | "turned away" // nothing happened, and a repeat may get in
  | "unheard"; // no clear answer came, so the call may have taken effect

const NEVER_CONNECTED = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"]);

function judge(error: unknown): Verdict {
  if (!(error instanceof Problem)) {
    const cause = error instanceof Error ? (error.cause as { code?: string } | undefined) : undefined;
    return NEVER_CONNECTED.has(cause?.code ?? "") ? "turned away" : "unheard";
  }
  const { status, code } = error;
  // Only cartq's own 503 promises that nothing was stored; a proxy's does not.
  if (status === 429 || (status === 503 && code !== "unexpected_answer")) return "turned away";
  if (status >= 500 && status !== 501) return "unheard";
  return status === 401 || status === 403 || code === "unexpected_answer" ? "shut out" : "refused";
}
