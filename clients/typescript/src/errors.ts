import type { Schemas } from "./types.js";

/** The server's refusal of a call. Its message names the cause. */
export class Problem extends Error {
  override name = "Problem";

  constructor(
    readonly status: number,
    /** `unexpected_answer` is a failure without a problem document, as from a proxy. */
    readonly code: Schemas["Problem"]["code"] | "unexpected_answer",
    detail: string,
    readonly retryAfterMs = 0,
  ) {
    super(detail);
  }
}

/**
 * A change that may or may not have happened: the time or the attempts ran out before the
 * answer came. Repeat the call with `{ resume: key }` to find out. It will not act twice.
 */
export class Undecided extends Error {
  override name = "Undecided";

  constructor(
    readonly key: string,
    cause: unknown,
  ) {
    super(`the outcome is not known: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

/** The refusal of a call that cannot even be sent. */
export function invalid(detail: string): Problem {
  return new Problem(400, "invalid_request", detail);
}
