import { describe, get, hasCode } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { FINDERS } from "../panels/finders.js";
import { eventTable, orderTable } from "../panels/history.js";
import { More } from "../ui/more.js";
import { card, empty, panel } from "../ui/parts.js";

const REFRESH_MS = 5000;

/**
 * @param {AbortSignal} signal
 * @param {URLSearchParams} params q is the text; kind, if given, says what it names.
 */
export function lookupView(signal, params) {
  const text = params.get("q");
  if (!text) return latest(signal);
  const more = new More(15);
  const results = panel(new Feed(signal, REFRESH_MS, () => search(text, params.get("kind"), more)), (cards) => cards);
  results.classList.add("results");
  return [results];
}

/**
 * Asks every finder, so that the operator need not know what a pasted ID is.
 * One that fails does not hide what the others found.
 * @param {string} text
 * @param {string | null} kind
 * @param {More} more
 */
async function search(text, kind, more) {
  const finders = Object.entries(FINDERS).filter(([name]) => kind === null || name === kind);
  const answers = await Promise.allSettled(finders.map(([, finder]) => finder(text, more, kind !== null)));
  const cards = answers.flatMap((answer) => (answer.status === "fulfilled" && answer.value) || []);
  const failure = answers.find((answer) => answer.status === "rejected")?.reason;
  const ownProcedure = hasCode(failure, "not_implemented");
  if (failure && !ownProcedure) {
    return [h("p", { class: "notice bad" }, `The search is incomplete. ${describe(failure)} Trying again…`), ...cards];
  }
  if (cards.length > 0) return cards;
  const advice = ownProcedure
    ? "Only requests and sources can be looked up here: the shop’s own procedure keeps the inventory."
    : "Names must match exactly, in case and spaces too. Requests are forgotten after a day by default.";
  return h("div", { class: "card" }, empty(`Nothing was found for “${text}”.`, advice));
}

/** @param {AbortSignal} signal */
function latest(signal) {
  const moreOrders = new More(5);
  const moreEvents = new More(15);
  const orders = new Feed(signal, REFRESH_MS, () => get(`/v1/admin/orders?limit=${moreOrders.limit}`));
  const events = new Feed(signal, REFRESH_MS, () => get(`/v1/admin/events?newest=true&limit=${moreEvents.limit}`));
  return [
    h("p", { class: "notice" }, "Type a request ID, user ID, order ID or reference, SKU or source in the search box, or follow a link below."),
    card({ title: "Latest orders" }, panel(orders, (page) => [orderTable(page.items), moreOrders.button(page)])),
    card({ title: "Latest events" }, panel(events, (page) => [eventTable(page.items), moreEvents.button(page)])),
  ];
}
