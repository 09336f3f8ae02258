import { query } from "../lib/api.js";
import { Feed } from "../lib/feed.js";
import { ORDER_STATUSES, orderSearch, orderTable } from "../panels/orders.js";
import { REFUSALS, refundTable } from "../panels/refunds.js";
import { askStaffOrder } from "../panels/staff-order.js";
import { downloadButton } from "../ui/download.js";
import { filter, searchBox } from "../ui/fields.js";
import { Pager } from "../ui/pager.js";
import { button, card, panel } from "../ui/parts.js";

const REFRESH_MS = 5000;

/** @param {AbortSignal} signal */
export function ordersView(signal) {
  return [ordersCard(signal), refundsCard(signal)];
}

/** @param {AbortSignal} signal */
function ordersCard(signal) {
  const pager = new Pager(10);
  const filters = () => ({ q: orderSearch(search.value), status: status.value });
  const feed = new Feed(signal, REFRESH_MS, () => pager.load("/v1/admin/orders", filters()));
  const search = searchBox("Order, reference or payment ID", feed.refresh);
  const status = filter("Status", { "": "Any status", ...ORDER_STATUSES }, feed.refresh);
  const download = downloadButton("orders", () => `/v1/admin/orders/export?${query(filters())}`);
  return card({ title: "Orders", tools: [search, status, download, button("New order", askStaffOrder, { about: "for a shopper" })] },
    panel(feed, (page) => [orderTable(page.items), page.buttons]));
}

/** @param {AbortSignal} signal */
function refundsCard(signal) {
  const pager = new Pager(10);
  const feed = new Feed(signal, REFRESH_MS, () => pager.load("/v1/admin/events", REFUSALS));
  return card({ title: "Payments to refund", hint: "Money that no order took. cartq does not know which of it you have paid back." },
    panel(feed, (page) => [refundTable(page.items), page.buttons]));
}
