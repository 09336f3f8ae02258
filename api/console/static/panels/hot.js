// Hot products, with their stock draining.
import { change, get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { hasCode } from "../lib/problem.js";
import { ask } from "../ui/dialog.js";
import { field } from "../ui/fields.js";
import { badge, button, empty, table } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";
import { productName, restockButton, stockLegend, stockMeter, unitsLeft } from "./stock.js";

/** @import { HotProduct, Product } from "../lib/types.js" */
/** @typedef {{rows: (HotProduct & {product?: Product, unknown?: boolean})[], others: number}} Hot */

/** @returns {Promise<HotProduct[]>} */
export async function loadMarks() {
  return (await get("/v1/admin/hot-products?limit=1000")).items;
}

/**
 * Never fails, as a mark is worth showing and making while the backend is down.
 * @param {string} sku
 * @returns {Promise<{product?: Product, unknown?: boolean}>}
 */
function lookUp(sku) {
  return get(path`/v1/products/${sku}`).then((product) => ({ product }), (error) => ({ unknown: hasCode(error, "not_found") }));
}

/**
 * Loads the busiest hot products, by SKU so that rows do not swap under the
 * pointer. Each costs a database read, hence the limit.
 * @param {number} limit
 * @returns {Promise<Hot>}
 */
export async function loadHot(limit) {
  const marks = await loadMarks();
  const busiest = [...marks].sort((a, b) => b.requests_per_minute - a.requests_per_minute).slice(0, limit);
  const rows = await Promise.all(marks.filter((mark) => busiest.includes(mark)).map(async (mark) => ({ ...mark, ...await lookUp(mark.sku) })));
  return { rows, others: marks.length - rows.length };
}

/** @param {Hot} hot */
export function hotTable({ rows, others }) {
  if (rows.length === 0) return empty("No product is hot.", "A busy product becomes hot by itself. Mark one ahead of a drop.");
  return [
    table(rows, ({ sku }) => sku, [
      { title: "Product", cell: ({ sku, product }) => productName(sku, product) },
      { title: "Requests/min", kind: "number", cell: (row) => number(row.requests_per_minute) },
      {
        title: "Available",
        kind: "bar",
        cell({ product, unknown }) {
          if (product) return [unitsLeft(product.stock), stockMeter(product.stock)];
          return unknown ? badge("No such product", "bad") : h("span", { class: "quiet" }, "Not known");
        },
      },
      { title: "Actions", kind: "tools", cell: ({ sku, product }) => [product && restockButton(product), hotButton(sku, true)] },
    ]),
    others > 0 && h("p", { class: "more quiet" }, `And ${number(others)} with fewer requests.`),
    rows.some(({ product }) => product) && stockLegend(),
  ];
}

/** @param {string} sku */
async function mark(sku) {
  await change("PUT", path`/v1/admin/hot-products/${sku}`);
  const { unknown } = await lookUp(sku);
  return unknown ? `Marked ${sku}, but no product has that SKU. The mark does nothing until one does.` : `${sku} is hot.`;
}

/** @param {string} sku */
async function unmark(sku) {
  await change("DELETE", path`/v1/admin/hot-products/${sku}`);
  return `Unmarked ${sku}. If it stays busy, it becomes hot again.`;
}

/**
 * @param {string} sku
 * @param {boolean} isHot
 */
export function hotButton(sku, isHot) {
  return button(isHot ? "Unmark" : "Mark hot", () => attempt(() => (isHot ? unmark : mark)(sku)), { about: sku });
}

export function markButton() {
  return button("Mark hot…", () => ask({
    title: "Mark a product hot",
    text: "Its requests take the hot lane, first come first served, and cannot hold up other products.",
    fields: [field("SKU", { name: "sku", required: true })],
    verb: "Mark hot",
    async doubt({ sku }) {
      if (!(await lookUp(sku)).unknown) return undefined;
      /** @type {Product[]} */
      const alike = await get(path`/v1/admin/products?q=${sku}&limit=3`).then((page) => page.items, () => []);
      const advice = alike.length > 0 ? `Did you mean ${alike.map((product) => product.sku).join(" or ")}?` : "Mark it only if the product is still to come.";
      return `No product has the SKU “${sku}”. ${advice}`;
    },
    act: ({ sku }) => mark(sku),
  }));
}
