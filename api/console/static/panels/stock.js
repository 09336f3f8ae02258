// A product's stock, and the dialogs that change it.
import { change, newKey, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, signed } from "../lib/format.js";
import { legend, meter } from "../ui/charts.js";
import { ask, field } from "../ui/dialog.js";
import { badge, button, link } from "../ui/parts.js";

/** @import { Product, Stock } from "../lib/types.js" */

/** @type {{key: keyof Stock, name: string, colour: string}[]} */
const PARTS = [
  { key: "available", name: "Available", colour: "green" },
  { key: "held", name: "In carts", colour: "amber" },
  { key: "locked", name: "Unpaid orders", colour: "sky" },
  { key: "paid", name: "Paid", colour: "indigo" },
];

/** @param {Stock} stock */
export function stockMeter(stock) {
  const label = PARTS.map(({ key, name }) => `${name}: ${number(stock[key])}`).join(", ");
  return meter(PARTS.map(({ key, colour }) => ({ colour, value: stock[key] })), stock.on_hand + stock.shortfall, label);
}

/** @param {Stock} [stock] */
export function stockLegend(stock) {
  return legend(PARTS.map(({ key, name, colour }) => ({ colour, name, value: stock && number(stock[key]) })));
}

/** @param {Stock} stock */
export function unitsLeft({ available, on_hand, shortfall }) {
  if (shortfall > 0) return badge(`${number(shortfall)} short`, "bad");
  if (available === 0) return badge("Sold out", "warn");
  return h("span", { class: "units" }, h("b", {}, number(available)), h("span", { class: "quiet" }, ` of ${number(on_hand)}`));
}

/**
 * @param {string} sku
 * @param {string} [name]
 */
export function productName(sku, name) {
  return h("div", { class: "named" }, link("product", sku, name ?? sku), name && h("bdi", { class: "quiet" }, sku));
}

const reasonField = () => field("Reason (optional)", { name: "reason" });

/** @param {Product} product */
export function restockButton({ sku, name, stock }) {
  return button("Restock", () => {
    const key = newKey(); // one per dialog, so a second try after a lost answer adds nothing twice
    ask({
      title: `Restock ${name}`,
      text: `${number(stock.on_hand)} on hand now. Added units go on sale at once; a negative number takes units away.`,
      fields: [field("Units to add", { name: "delta", type: "number", step: 1, required: true }), reasonField()],
      verb: "Restock",
      async act({ delta, reason }) {
        await change("POST", path`/v1/admin/stock/${sku}/adjustments`, { delta: Number(delta), reason: reason || undefined }, key);
        return `${name}: ${signed(Number(delta))} on hand.`;
      },
    });
  }, { about: sku });
}

/** @param {Product} product */
export function countButton({ sku, name, stock }) {
  return button("Set count", () => ask({
    title: `Count ${name}`,
    text: "Give what is on the shelf, including units in carts and in unshipped orders. A lower count may empty shoppers’ carts.",
    fields: [field("On hand", { name: "count", type: "number", min: 0, step: 1, required: true, value: stock.on_hand }), reasonField()],
    verb: "Set count",
    async act({ count, reason }) {
      const body = { on_hand: Number(count), expected_on_hand: stock.on_hand, reason: reason || undefined };
      await change("PUT", path`/v1/admin/stock/${sku}`, body);
      return `${name}: ${number(body.on_hand)} on hand.`;
    },
  }), { about: sku });
}
