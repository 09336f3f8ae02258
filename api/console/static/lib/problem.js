// Why a call failed, in an operator's words and not the API's.
import { FIELD_NAMES } from "./format.js";

export class Problem extends Error {
  /** @param {{code: string, detail: string}} document */
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

/** @type {Record<string, string>} For the codes whose detail would not help. */
const WORDINGS = {
  not_implemented: "Not available here: the shop’s own procedure keeps the inventory.",
  unanswered: "The server did not answer.",
  too_slow: "The server is taking too long to answer.",
  backend_unavailable: "The backend is not answering.",
  internal_error: "The server failed. Its log says why.",
  idempotency_key_reused: "Your earlier try did go through, so this different one was not made. Close this and check.",
  cursor_expired: "That part of the history is no longer kept.",
};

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

/** @param {unknown} error */
export function describe(error) {
  if (error instanceof Problem && error.code in WORDINGS) return WORDINGS[error.code];
  const detail = error instanceof Error ? error.message : String(error);
  // What is in quotes is somebody's own text, and stays as it is.
  const text = detail.replace(/"(?:[^"\\]|\\.)*"|\b[a-z_]+\b/g, (word) => FIELD_NAMES.get(word) ?? word);
  return text.charAt(0).toUpperCase() + text.slice(1).replace(/[.?]?$/, (mark) => mark || ".");
}

/**
 * Describes the failure of a change, which without an answer may have been made all the same.
 * @param {unknown} error
 */
export function describeFailedChange(error) {
  const inDoubt = hasCode(error, "unanswered", "too_slow", "backend_unavailable", "internal_error");
  return describe(error) + (inDoubt ? " The change may or may not have been made." : "");
}
