// The cart, and what has lapsed out of it.
import { onClick } from "./actions.js";
import { forResult } from "./messages.js";
import { say } from "./notes.js";
import { focusOrder } from "./orders.js";
import { find, showList } from "./page.js";
import { send } from "./server.js";
import { productOf, state, units } from "./state.js";

/** @import { Line, LostLine } from "./state.js" */

const status = find("#status");

/**
 * @param {HTMLElement} entry
 * @param {Line} line
 */
function showLine(entry, { sku, name, quantity, unit_price, expires_at }) {
  find(".name", entry).textContent = name;
  find(".price", entry).textContent = `${quantity} × $${unit_price}`;
  find(".quantity", entry).textContent = String(quantity);
  find("time", entry).setAttribute("datetime", expires_at);

  const path = `cart/items/${encodeURIComponent(sku)}`;
  /**
   * @param {string} selector
   * @param {string} label
   * @param {number} total Sent as a total and not as a step, so that a repeat changes nothing.
   */
  function setsTotal(selector, label, total) {
    const button = find(selector, entry);
    button.ariaLabel = `${label}: ${name}`;
    onClick(button, status, total > quantity ? "You are in line…" : "Changing your cart…", async () => {
      if (total === 0) {
        await send("DELETE", path);
        return () => ({ text: `Removed ${name} from your cart.`, tone: "good" });
      }
      const result = await send("PATCH", path, { quantity: total });
      return () => forResult(sku, result, `You now have ${total} × ${name}.`);
    });
  }
  setsTotal(".fewer", "One fewer", quantity - 1);
  setsTotal(".more", "One more", quantity + 1);
  setsTotal(".remove", "Remove", 0);
}

/**
 * A loss is worth showing until the shopper has that product again.
 * @param {LostLine} lost
 */
function stillMissing({ sku, at }) {
  /** @param {string} time */
  const since = (time) => Date.parse(time) > Date.parse(at);
  const added = state.cart.items.filter(({ added_at }) => since(added_at));
  const ordered = state.orders.filter(({ created_at }) => since(created_at)).flatMap(({ items }) => items);
  return ![...added, ...ordered].some((item) => item.sku === sku);
}

/**
 * @param {HTMLElement} entry
 * @param {LostLine} lost
 */
function showLost(entry, lost) {
  const what = `${lost.quantity} × ${productOf(lost.sku)?.name ?? lost.sku}`;
  const text = lost.reason === "hold_expired" ? `Your hold on ${what} ran out, so it went back on sale.` : `We could no longer hold ${what} for you. Sorry.`;
  if (entry.textContent === "") say(status, { text, tone: "bad", whileTrue: () => entry.isConnected });
  entry.textContent = text;
}

export function showCart() {
  const { items, lost = [], total, version } = state.cart;
  showList(find("#lines"), "#line", items, (line) => line.sku, showLine);
  showList(find("#lost"), "#lost-line", lost.filter(stillMissing), ({ sku, at }) => `${sku} ${at}`, showLost);
  find("#cart-count").textContent = String(units(items));
  find("#cart-empty").hidden = items.length > 0;
  find("#total").textContent = `$${total}`;
  find("#checkout").hidden = find("#next-order").hidden = items.length === 0;
  find("#next-order a").textContent = `${units(items)} in your cart`;
  const soonest = Math.min(...items.map(({ expires_at }) => Date.parse(expires_at)));
  if (items.length > 0) find("#next-order time").setAttribute("datetime", new Date(soonest).toISOString());

  for (const button of [find("#order"), find("#next-order button")]) {
    onClick(button, status, "Placing your order…", async () => {
      const { id } = await send("POST", "orders", { cart_version: version });
      return () => {
        focusOrder(id);
        const unpaid = () => state.orders.some((order) => order.id === id && order.status === "created");
        return { text: "Your order is placed. Pay for it before the time runs out.", tone: "good", whileTrue: unpaid };
      };
    });
  }
}
