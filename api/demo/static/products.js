// The products' cards.
import { onClick } from "./actions.js";
import { addOne, unsettledKey } from "./adding.js";
import { forResult, outsideSale } from "./messages.js";
import { find, showList } from "./page.js";
import { call } from "./server.js";
import { state } from "./state.js";

/** @import { Product } from "./state.js" */

/** @param {Product} product */
function describeStock({ available, may_return }) {
  if (available === 0) return may_return ? "All in carts" : "Sold out";
  return available > 50 ? "In stock" : `${available} left`;
}

/**
 * @param {HTMLElement} card
 * @param {Product} product
 */
function showProduct(card, product) {
  const { sku, name, unit_price, available, on_hand } = product;
  const isDrop = sku === state.drop;
  card.classList.toggle("drop", isDrop);
  card.classList.toggle("gone", available === 0);
  find(".name", card).textContent = name;
  find(".price", card).textContent = `$${unit_price}`;
  find(".left", card).textContent = outsideSale(product) ?? describeStock(product);
  Object.assign(find("progress", card), { max: Math.max(1, on_hand), value: available });

  const note = find(".note", card);
  const add = find(".add", card);
  add.classList.toggle("primary", isDrop);
  add.ariaLabel = `Add to cart: ${name}`;
  onClick(add, note, "You are in line…", async () => {
    const result = await addOne(sku);
    return () => forResult(sku, result, "Added to your cart.");
  });
  onClick(find(".crowd", card), note, "Here they come…", async () => {
    const { shoppers, winners } = await call("crowd", { method: "POST" });
    return () => ({ text: `${shoppers} rivals raced and ${winners} got a pair. They never order, so their holds will lapse.`, tone: "" });
  });

  const picture = find("img", card);
  const isNew = !picture.hasAttribute("src");
  if (!isNew) return;
  picture.setAttribute("src", `art/${sku}.svg`);
  if (unsettledKey(sku)) add.click(); // the shopper was in line before the page was reloaded
}

export function showProducts() {
  const onSale = state.products.filter(({ sku }) => !state.draw.skus.includes(sku));
  showList(find("#drop"), "#product", onSale.filter(({ sku }) => sku === state.drop), (product) => product.sku, showProduct);
  showList(find("#products"), "#product", onSale.filter(({ sku }) => sku !== state.drop), (product) => product.sku, showProduct);
}
