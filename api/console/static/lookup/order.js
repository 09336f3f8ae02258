// An order's page.
import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { withZone } from "../lib/format.js";
import { History } from "../panels/history.js";
import { describeChange, orderChanges, orderLineTable } from "../panels/order-changes.js";
import { orderSearch, orderTable, statusBadge } from "../panels/orders.js";
import { REFUSALS, refundTable } from "../panels/refunds.js";
import { Pager } from "../ui/pager.js";
import { badge, card, facts, link, section, table, when } from "../ui/parts.js";
import { absent } from "./finder.js";

/** @import { Order } from "../lib/types.js" */

/** @param {Order} first */
function orderPage({ id, user_id }) {
  // The log has an index by user, and none by order.
  const history = new History({ order_id: id, user_id });
  const refusals = new Pager(10);
  return async (/** @type {Order} */ order) => {
    const [events, refused] = await Promise.all([history.load(), refusals.load("/v1/admin/events", { ...REFUSALS, order_id: id })]);
    const toRefund = refused.items.length > 0;
    return card({ title: ["Order ", statusBadge(order.status), " ", toRefund && badge("Payment refused", "bad")], hint: id, tools: orderChanges(order) },
      facts({
        User: link("user", order.user_id),
        Reference: order.reference,
        Total: [order.total, order.currency && ` ${order.currency}`],
        "Pay by": order.status === "created" && withZone(order.pay_by),
      }),
      toRefund && [section("Payments to refund"), refundTable(refused.items), refused.buttons],
      section("Items"), orderLineTable(order.items),
      section("Progress"), table(order.history, ({ status, at }) => `${status} ${at}`, [
        { title: "When", cell: ({ at }) => when(at) },
        { title: "Status", cell: ({ status }) => statusBadge(status) },
        { title: "Change", cell: ({ change }) => change && h("bdi", {}, describeChange(change)) },
        { title: "Details", cell: ({ details }) => details && h("bdi", {}, details) },
      ]),
      section("History", history.filter()), events.content);
  };
}

/**
 * Finds orders by ID, short ID, reference or payment. One gets its page, and several a list.
 * @type {import("./finder.js").Finder}
 */
export function order(text, certain) {
  const pager = new Pager(15);
  /** @type {Map<string, ReturnType<typeof orderPage>>} */
  const pages = new Map();

  /** @param {Order} found */
  function show(found) {
    const page = pages.get(found.id) ?? orderPage(found);
    pages.set(found.id, page);
    return page(found);
  }

  return async () => {
    const exact = await get(path`/v1/orders/${text}`).catch(absent);
    if (exact) return show(exact);
    const q = orderSearch(text);
    const matches = certain || !q ? undefined : await pager.load("/v1/admin/orders", { q }).catch(absent);
    if (!matches || (matches.items.length === 0 && !matches.buttons)) return undefined;
    if (matches.items.length === 1 && !matches.buttons) return show(matches.items[0]);
    return card({ title: "Orders", hint: `Those whose ID, reference or payment matches “${q}”` }, orderTable(matches.items), matches.buttons);
  };
}
