// A product's stock, and the dialogs that change it.
import { change, get, newKey, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, number, signed, withZone } from "../lib/format.js";
import { hasCode } from "../lib/problem.js";
import { legend, meter } from "../ui/charts.js";
import { ask } from "../ui/dialog.js";
import { choice, field, numberField, reasonField } from "../ui/fields.js";
import { badge, button, link } from "../ui/parts.js";

/** @import { Product, Stock } from "../lib/types.js" */

/** @type {{key: Exclude<keyof Stock, "locations">, name: string, colour: string}[]} */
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
 * Says why a product cannot be added to a cart whatever its stock, if it cannot.
 * @param {Product} product
 */
export function whyNotOnSale({ withdrawn, draw_id, draw_only, sale_starts_at, sale_ends_at }) {
  if (withdrawn) return "it is withdrawn";
  if (draw_only) return `it is kept for the draw ${draw_id}`;
  if (sale_starts_at && Date.now() < Date.parse(sale_starts_at)) return `its sale starts ${withZone(sale_starts_at)}`;
  if (sale_ends_at && Date.now() >= Date.parse(sale_ends_at)) return `its sale ended ${withZone(sale_ends_at)}`;
  return undefined;
}

/**
 * @param {string} sku
 * @param {Product} [product]
 */
export function productName(sku, product) {
  return h("div", { class: "named" },
    h("div", { class: "tagged" }, link("product", sku, product?.name ?? sku), product && whyNotOnSale(product) && badge("Not on sale", "warn")),
    product && h("bdi", { class: "quiet" }, sku));
}

/**
 * What a new number on hand would do.
 * @param {Stock} stock
 * @param {number} onHand
 */
function effectOf({ on_hand, held, locked, paid }, onHand) {
  if (onHand < 0 || onHand === on_hand) return "";
  const released = Math.min(held, held + locked + paid - onHand);
  return [
    `From ${number(on_hand)} to ${number(onHand)} on hand.`,
    released > 0 && `That takes ${counted(released, "unit")} out of shoppers’ carts.`,
    locked + paid > onHand && `Orders would be ${number(locked + paid - onHand)} short.`,
  ].filter(Boolean).join(" ");
}

/**
 * @param {string} sku
 * @returns {Promise<Stock>}
 */
const stockNow = async (sku) => (await get(path`/v1/products/${sku}`)).stock;

/**
 * The units at a location, as the server counts them: the first that a product gets has all its stock.
 * @param {Stock} stock
 * @param {string} [location]
 */
function unitsAt({ on_hand, locations }, location) {
  if (!locations || !location) return on_hand;
  return Object.entries(locations).find(([name]) => name.toLowerCase() === location.toLowerCase())?.[1] ?? 0;
}

/** @param {Product} product */
function restock({ sku, name, stock }) {
  const key = newKey(); // one per dialog, so a second try after a lost answer adds nothing twice
  const places = Object.entries(stock.locations ?? {}).map(([place, units]) => [place, `${place} (${number(units)})`]);
  ask({
    title: `Restock ${name}`,
    text: "Added units go on sale at once. A negative number takes units away.",
    fields: [numberField("Units to add", { name: "delta", required: true }), places.length > 0 && choice("Location", "location", Object.fromEntries(places)), reasonField()],
    verb: "Restock",
    preview: ({ delta }) => effectOf(stock, stock.on_hand + Number(delta)) || `${number(stock.on_hand)} on hand now.`,
    async act({ delta, location, reason }) {
      try {
        const body = { delta: Number(delta), location, reason: reason || undefined };
        const after = await change("POST", path`/v1/admin/stock/${sku}/adjustments`, body, key);
        return `${name}: ${signed(body.delta)}, so ${number(after.stock.on_hand)} on hand.`;
      } catch (error) {
        if (!hasCode(error, "insufficient_stock")) throw error;
        stock = await stockNow(sku);
        const spare = Math.min(stock.available + stock.held, unitsAt(stock, location));
        throw new Error(`Only ${number(spare)} can be taken away. If more are gone, use Set count on the product’s page.`);
      }
    },
  });
}

/**
 * @param {Product} product
 * @param {{location?: string, isNew?: boolean}} [where] isNew asks for the location's name.
 */
export function count({ sku, name, stock }, { location: given, isNew } = {}) {
  const first = isNew && !stock.locations ? " The first location takes the place of the stock so far; add the others afterwards." : "";
  ask({
    title: given ? `Count ${name} at ${given}` : `Count ${name}`,
    text: `Give what is on the shelf, including units in carts and in unshipped orders.${first}`,
    fields: [
      isNew && field("Location", { name: "location", required: true }),
      numberField("On hand", { name: "count", min: 0, required: true, value: isNew && stock.locations ? 0 : unitsAt(stock, given) }),
      reasonField(),
    ],
    verb: "Set count",
    preview: ({ count: units, location = given }) =>
      (units === "" || location === "" ? "" : effectOf(stock, stock.on_hand - unitsAt(stock, location) + Number(units))),
    async act({ count: units, reason, location = given }) {
      if (location === "") throw new Error("Give the location a name.");
      const body = { location, on_hand: Number(units), expected_on_hand: unitsAt(stock, location), reason: reason || undefined };
      try {
        await change("PUT", path`/v1/admin/stock/${sku}`, body);
        return `${name}: ${number(body.on_hand)} on hand${location ? ` at ${location}` : ""}.`;
      } catch (error) {
        if (!hasCode(error, "stock_changed")) throw error;
        stock = await stockNow(sku); // which the next try expects
        const [was, is] = [body.expected_on_hand, unitsAt(stock, location)].map(number);
        throw new Error(`The stock went from ${was} to ${is} meanwhile. If your count is still right, set it again.`);
      }
    },
  });
}

/** @param {Product} product */
export const restockButton = (product) => button("Restock", () => restock(product), { about: product.sku });

/**
 * A product with locations is counted at each of them instead.
 * @param {Product} product
 */
export const countButton = (product) => !product.stock.locations && button("Set count", () => count(product), { about: product.sku });
