import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { describe, hasCode } from "../lib/problem.js";
import { order } from "../lookup/order.js";
import { product, products } from "../lookup/product.js";
import { request } from "../lookup/request.js";
import { source } from "../lookup/source.js";
import { user } from "../lookup/user.js";
import { History } from "../panels/history.js";
import { card, empty, panel } from "../ui/parts.js";

const REFRESH_MS = 5000;

/** By the kind that a link names, in the order of their cards. */
const FINDERS = { request, order, product, products, user, source };

/**
 * @param {AbortSignal} signal
 * @param {URLSearchParams} params q is the text; kind, if given, says what it names.
 */
export function lookupView(signal, params) {
  const text = params.get("q");
  if (!text) return latest(signal);
  const kind = params.get("kind");
  const searches = Object.entries(FINDERS)
    .filter(([name]) => kind === null || name === kind)
    .map(([name, finder]) => ({ name, find: finder(text, kind !== null) }));
  const results = panel(new Feed(signal, REFRESH_MS, () => search(text, searches)), (cards) => cards);
  results.classList.add("results");
  return [results];
}

/**
 * Asks every finder, so that the operator need not know what a pasted ID is.
 * One that fails does not hide what the others found.
 * @param {string} text
 * @param {{name: string, find: () => Promise<HTMLElement | undefined>}[]} searches
 */
async function search(text, searches) {
  const answers = await Promise.allSettled(searches.map(async ({ name, find }) => {
    const found = await find();
    found?.setAttribute("data-key", name);
    return found;
  }));
  const cards = answers.flatMap((answer) => (answer.status === "fulfilled" && answer.value) || []);
  const failure = answers.find((answer) => answer.status === "rejected")?.reason;
  const ownProcedure = hasCode(failure, "not_implemented");
  if (hasCode(failure, "unanswered")) throw failure; // which keeps the last results on show
  if (failure && !ownProcedure) {
    return [h("p", { class: "notice bad" }, `The search is incomplete. ${describe(failure)} Trying again…`), ...cards];
  }
  if (cards.length > 0) return cards;
  const advice = ownProcedure
    ? "Only requests and sources can be looked up here: the shop’s own procedure keeps the inventory."
    : "A user, source or request must match exactly, in case too. Requests are forgotten after a day by default.";
  return h("div", { class: "card" }, empty(`Nothing was found for “${text}”.`, advice));
}

/** @param {AbortSignal} signal */
function latest(signal) {
  const history = new History({});
  const events = new Feed(signal, REFRESH_MS, () => history.load());
  return [
    h("p", { class: "notice" }, "Type part of a product’s name or SKU in the search box, or an order, payment, user, request or source. Or follow a link below."),
    card({ title: "History", tools: history.filter() }, panel(events, ({ content }) => content)),
  ];
}
