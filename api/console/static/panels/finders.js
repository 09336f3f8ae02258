// One finder per kind of thing. Each gives a card, or nothing if the text names no such thing.
import { allow, get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, number, words } from "../lib/format.js";
import { badge, card, empty, facts, link, table, when } from "../ui/parts.js";
import { eventTable, lineTable, orderTable, requestTable, statusBadge } from "./history.js";
import { hotButton, loadMarks } from "./hot.js";
import { blockButton, unblockButton } from "./sources.js";
import { countButton, restockButton, stockLegend, stockMeter } from "./stock.js";

/** @import { Block, Cart, CartRequest, LogEvent, Order, Page, Product } from "../lib/types.js" */
/** @import { More } from "../ui/more.js" */
/** @typedef {(text: string, more: More, certain: boolean) => Promise<HTMLElement | undefined>} Finder
 *   certain says that the text came from a link, so it is of this kind even if nothing is on record. */

/** Text that is not even shaped like an ID of the kind is simply not one. */
const absent = allow("not_found", "invalid_request");

/** @param {string} text */
const heading = (text) => h("h3", { class: "section" }, text);

/** @type {Finder} */
async function request(id) {
  /** @type {CartRequest | undefined} */
  const found = await get(path`/v1/cart-requests/${id}`).catch(absent);
  if (!found) return undefined;
  /** @type {Page<LogEvent> | undefined} */
  const actions = await get(path`/v1/users/${found.user_id}/actions?limit=1000`).catch(allow("not_implemented", "backend_unavailable"));
  const events = actions?.items.filter((event) => event.request_id === id) ?? [];
  return card({ title: ["Request ", statusBadge(found.status)], hint: id },
    facts({
      Reason: found.reason && words(found.reason),
      Product: link("product", found.sku),
      User: link("user", found.user_id),
      Source: link("source", found.source),
      Lane: words(found.lane),
      Accepted: when(found.accepted_at),
      "Timed out": found.timed_out_at && when(found.timed_out_at),
    }),
    events.length > 0 && [heading("What it did"), eventTable(events)]);
}

/** @type {Finder} */
async function order(id) {
  /** @type {Order | undefined} */
  const found = await get(path`/v1/orders/${id}`).catch(absent);
  if (!found) return undefined;
  return card({ title: ["Order ", statusBadge(found.status)], hint: id },
    facts({
      User: link("user", found.user_id),
      Reference: found.reference,
      Total: found.total,
      "Pay by": found.status === "created" && when(found.pay_by),
    }),
    heading("Items"), lineTable(found.items),
    heading("History"), table(found.history, ({ status }) => status, [
      { title: "When", cell: ({ at }) => when(at) },
      { title: "Status", cell: ({ status }) => statusBadge(status) },
      { title: "Details", cell: ({ details }) => details },
    ]));
}

/** @type {Finder} */
async function reference(text, more) {
  /** @type {Page<Order> | undefined} */
  const page = await get(path`/v1/admin/orders?reference=${text}&limit=${more.limit}`).catch(absent);
  if (!page?.items.length) return undefined;
  return card({ title: "Orders with this reference", hint: text }, orderTable(page.items), more.button(page));
}

/** @type {Finder} */
async function product(sku, more) {
  /** @type {Product | undefined} */
  const found = await get(path`/v1/products/${sku}`).catch(absent);
  if (!found) return undefined;
  const [marks, events] = await Promise.all([loadMarks(), get(path`/v1/admin/events?sku=${sku}&newest=true&limit=${more.limit}`)]);
  const hot = marks.some((mark) => mark.sku === sku);
  const { stock } = found;
  return card({
    title: [h("bdi", {}, found.name), " ", hot && badge("Hot", "warn")],
    hint: `Product ${sku}`,
    tools: [restockButton(found), countButton(found), hotButton(sku, hot)],
  },
  facts({
    "On hand": number(stock.on_hand),
    Shortfall: stock.shortfall > 0 && badge(number(stock.shortfall), "bad"),
    Price: found.unit_price,
    "Limit per user": found.per_user_limit?.toString(),
    "Limit group": found.limit_group,
    Hold: found.hold_seconds !== undefined && duration(found.hold_seconds * 1000),
    "Sale starts": found.sale_starts_at && when(found.sale_starts_at),
    "Sale ends": found.sale_ends_at && when(found.sale_ends_at),
  }),
  stockMeter(stock), stockLegend(stock),
  heading("History"), eventTable(events.items), more.button(events));
}

/** @type {Finder} */
async function user(id, more, certain) {
  /** @type {[Cart, Page<Order>, Page<LogEvent>] | undefined} */
  const found = await Promise.all([
    get(path`/v1/carts/${id}`),
    get(path`/v1/users/${id}/orders?limit=${more.limit}`),
    get(path`/v1/users/${id}/actions?limit=${more.limit}`),
  ]).catch(absent);
  if (!found || !(certain || found.some(({ items }) => items.length > 0))) return undefined;
  const [cart, orders, actions] = found;
  return card({ title: h("bdi", {}, id), hint: "User" },
    heading("Cart"), cart.items.length > 0 ? lineTable(cart.items) : empty("The cart is empty."),
    heading("Orders"), orderTable(orders.items), more.button(orders),
    heading("History"), eventTable(actions.items), more.button(actions));
}

/** @type {Finder} */
async function source(name, more, certain) {
  /** @type {[Page<CartRequest>, Page<Block>] | undefined} */
  const found = await Promise.all([
    get(path`/v1/admin/sources/${name}/requests?limit=${more.limit}`),
    get("/v1/admin/blocks?limit=1000"),
  ]).catch(absent);
  if (!found) return undefined;
  const [requests, blocks] = found;
  const blocked = blocks.items.some((block) => block.source === name);
  if (!certain && !blocked && requests.items.length === 0) return undefined;
  return card({
    title: [h("bdi", {}, name), " ", blocked && badge("Blocked", "bad")],
    hint: "Source. Requests that were turned away are not stored, and a very busy source’s may be thinned out.",
    tools: blocked ? unblockButton(name) : blockButton(name),
  }, requestTable(requests.items), more.button(requests));
}

export const FINDERS = { request, order, reference, product, user, source };
