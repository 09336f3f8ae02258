// The shop's one page: shows the server's state, and sends the shopper's clicks.
import { forError, forResult } from "./messages.js";
import { countDown, find, say, showList } from "./page.js";
import { call } from "./server.js";

/** @import { Message } from "./messages.js" */
/** @import { Line, Order, Product, State } from "./server.js" */

const REFRESH_MS = 1500;

/** @type {Record<string, string>} */
const ORDER_STATUSES = {
  created: "Awaiting payment",
  paid: "Paid. Thank you!",
  shipped: "On its way",
  delivered: "Delivered",
  cancelled: "Cancelled",
};

/** How far the server's clock is ahead of the browser's. */
let clockSkewMs = 0;
let latestRefresh = 0;

/**
 * Makes a button do something, one click at a time, and say how it went.
 * @param {HTMLElement} button
 * @param {HTMLElement} note
 * @param {string} waiting
 * @param {() => Promise<Message | void>} action
 */
function onClick(button, note, waiting, action) {
  button.onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true"; // unlike disabled, this keeps the focus
    for (const old of document.querySelectorAll("main .note:not(.waiting)")) old.textContent = "";
    say(note, { text: waiting, tone: "waiting" });
    const message = await action().catch(forError);
    await refresh();
    say(note, message ?? { text: "", tone: "" });
    button.ariaDisabled = null;
  };
}

/** @param {Product["stock"]} stock */
function describeStock({ available, held, locked }) {
  if (available === 0) return held + locked > 0 ? "All in carts" : "Sold out";
  return available > 50 ? "In stock" : `${available} left`;
}

/**
 * @param {HTMLElement} card
 * @param {Product} product
 * @param {boolean} isDrop
 */
function showProduct(card, { sku, name, unit_price, stock }, isDrop) {
  card.classList.toggle("drop", isDrop);
  card.classList.toggle("gone", stock.available === 0);
  const picture = find("img", card);
  if (!picture.hasAttribute("src")) picture.setAttribute("src", `art/${sku}.svg`);
  find(".name", card).textContent = name;
  find(".price", card).textContent = `$${unit_price}`;
  find(".left", card).textContent = describeStock(stock);
  Object.assign(find("progress", card), { max: Math.max(1, stock.on_hand), value: stock.available });

  const note = find(".note", card);
  const add = find(".add", card);
  add.classList.toggle("primary", isDrop);
  add.ariaLabel = `Add to cart: ${name}`;
  onClick(add, note, "You are in line…", async () => forResult(await call("POST", "cart/items", { sku, quantity: 1 })));
  onClick(find(".crowd", card), note, "Here they come…", async () => {
    const { shoppers, winners } = await call("POST", "crowd");
    return { text: `${shoppers} rivals raced and ${winners} got a pair. Their holds lapse in two minutes.`, tone: "" };
  });
}

/**
 * @param {HTMLElement} entry
 * @param {Line} line
 */
function showLine(entry, line) {
  find(".name", entry).textContent = line.name;
  find(".price", entry).textContent = `${line.quantity} × $${line.unit_price}`;
  find("time", entry).setAttribute("datetime", line.expires_at);
  onClick(find(".remove", entry), find("#cart-note"), "Removing…", async () => {
    await call("DELETE", `cart/items/${encodeURIComponent(line.sku)}`);
  });
}

/** @param {State["cart"]} cart */
function showCart({ items, total, version }) {
  showList(find("#lines"), "#line", items, (line) => line.sku, showLine);
  find("#cart-count").textContent = String(items.reduce((units, line) => units + line.quantity, 0));
  find("#cart-empty").hidden = items.length > 0;
  find("#checkout").hidden = items.length === 0;
  find("#total").textContent = `$${total}`;
  onClick(find("#order"), find("#cart-note"), "Placing your order…", async () => {
    await call("POST", "orders", { cart_version: version });
  });
}

/**
 * @param {HTMLElement} entry
 * @param {Order} order
 */
function showOrder(entry, order) {
  entry.dataset.status = order.status;
  find(".name", entry).textContent = order.items.map((item) => `${item.quantity} × ${item.name}`).join(" · ");
  find(".price", entry).textContent = `$${order.total}`;
  find(".status", entry).textContent = ORDER_STATUSES[order.status];
  find("time", entry).setAttribute("datetime", order.pay_by);
  const path = `orders/${encodeURIComponent(order.id)}`;
  const note = find("#orders-note");
  onClick(find(".pay", entry), note, "Paying…", async () => void (await call("POST", `${path}/payment`)));
  onClick(find(".cancel", entry), note, "Cancelling…", async () => void (await call("POST", `${path}/cancellation`)));
}

async function refresh() {
  const turn = ++latestRefresh;
  /** @type {State | undefined} */
  const state = await call("GET", "state").catch(() => undefined);
  if (turn !== latestRefresh) return; // a newer state is on its way
  find("#offline").hidden = state !== undefined;
  if (!state) return;
  clockSkewMs = Date.parse(state.now) - Date.now();
  showList(find("#products"), "#product", state.products, (product) => product.sku,
    (card, product) => showProduct(card, product, product.sku === state.drop));
  showCart(state.cart);
  showList(find("#orders"), "#placed", state.orders, (order) => order.id, showOrder);
  find("#orders-panel").hidden = state.orders.length === 0;
  tick();
}

function tick() {
  countDown(Date.now() + clockSkewMs);
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

setInterval(tick, 250);
keepFresh();
