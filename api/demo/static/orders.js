// The shopper's orders, with those that wait for payment first.
import { onClick } from "./actions.js";
import { say } from "./notes.js";
import { find, showList } from "./page.js";
import { send } from "./server.js";
import { state } from "./state.js";

/** @import { Order } from "./state.js" */

/** @type {Record<string, string>} */
const STATUSES = {
  created: "Awaiting payment",
  paid: "Paid. Thank you!",
  shipped: "On its way",
  delivered: "Delivered",
  cancelled: "Cancelled",
};
const LAPSED = "The time to pay ran out, so this order was cancelled. You have not been charged.";

const status = find("#status");

/** @param {Order} order */
function lapsed({ status, history: [last, previous], pay_by }) {
  return status === "cancelled" && previous.status === "created" && Date.parse(last.at) >= Date.parse(pay_by);
}

/**
 * @param {HTMLElement} button
 * @param {Order} order
 */
function pays(button, { id, total }) {
  onClick(button, status, "Paying…", async () => {
    await send("POST", `orders/${encodeURIComponent(id)}/payment`);
    return () => ({ text: `You have paid $${total}. Thank you!`, tone: "good" });
  });
}

/**
 * @param {HTMLElement} entry
 * @param {Order} order
 */
function showOrder(entry, order) {
  if (entry.dataset.status === "created" && lapsed(order)) say(status, { text: "The time to pay ran out, so your order was cancelled.", tone: "bad" });
  entry.dataset.status = order.status;
  find(".name", entry).textContent = order.items.map((item) => `${item.quantity} × ${item.name}`).join(" · ");
  find(".price", entry).textContent = `$${order.total}`;
  find(".status", entry).textContent = lapsed(order) ? LAPSED : STATUSES[order.status];
  find("time", entry).setAttribute("datetime", order.pay_by);
  pays(find(".pay", entry), order);
  onClick(find(".cancel", entry), status, "Cancelling…", async () => {
    await send("POST", `orders/${encodeURIComponent(order.id)}/cancellation`);
    return () => ({ text: "Your order is cancelled.", tone: "good" });
  });
}

export function showOrders() {
  const unpaid = state.orders.filter((order) => order.status === "created").sort((a, b) => Date.parse(a.pay_by) - Date.parse(b.pay_by));
  const settled = state.orders.filter((order) => order.status !== "created");
  find("#orders-panel").hidden = state.orders.length === 0;
  showList(find("#orders"), "#placed", [...unpaid, ...settled], (order) => order.id, showOrder);

  const [mostUrgent] = unpaid;
  find("#next-payment").hidden = !mostUrgent;
  if (!mostUrgent) return;
  find("#next-payment .price").textContent = `$${mostUrgent.total}`;
  find("#next-payment time").setAttribute("datetime", mostUrgent.pay_by);
  pays(find("#next-payment button"), mostUrgent);
}

/** @param {string} id */
export function focusOrder(id) {
  const entry = document.querySelector(`#orders [data-key="${CSS.escape(id)}"]`);
  if (entry instanceof HTMLElement) entry.focus();
}
