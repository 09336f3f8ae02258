// Numbers and times, in the browser's locale and time zone.

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const short = new Intl.NumberFormat(undefined, { notation: "compact" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
const zoned = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23", timeZoneName: "short",
});

/** The API's field names, as an operator would say them. */
export const FIELD_NAMES = new Map(Object.entries({
  sku: "SKU", user_id: "the user", on_hand: "the count on hand", delta: "the number of units", unit_price: "the price",
  per_user_limit: "the limit per user", limit_group: "the limit group", hold_seconds: "the hold time",
  sale_starts_at: "the sale’s start", sale_ends_at: "the sale’s end", pay_by: "the time to pay",
  opens_at: "the opening", draws_at: "the draw’s time", ends_at: "the end", entries_per_source: "the entries per source", skus: "the list of SKUs",
  max_transactions: "the cap", max_requests_per_second: "the cap",
}));

/** @param {number} value */
export const number = (value) => (Math.abs(value) < 10 ? tenths : whole).format(value);

/** @param {number} value */
export const compact = (value) => short.format(value);

/** @param {number} value */
export const signed = (value) => `${value < 0 ? "−" : "+"}${number(Math.abs(value))}`;

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Never rounds "a few" to none, or "nearly all" to all.
 * @param {number} share From 0 to 1.
 */
export function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${number(ms)} ms`;
  if (ms < 120_000) return `${number(ms / 1000)} s`;
  return ms < 7_200_000 ? `${number(ms / 60_000)} min` : `${number(ms / 3_600_000)} h`;
}

/**
 * Leaves out the date when it is today's.
 * @param {string | Date} time
 */
export function moment(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

/**
 * The whole date and time with the zone, for a time that people agree on, such as a sale's start.
 * @param {string} time
 */
export const withZone = (time) => zoned.format(new Date(time));

/**
 * Drops the spaces and invisible marks that come along with pasted text.
 * @param {string} text
 */
export const cleaned = (text) => text.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, "");

/**
 * Turns sold_out into "Sold out".
 * @param {string} code
 */
export const words = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
