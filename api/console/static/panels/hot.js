// Hot products, with their stock draining.
import { allow, change, get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { ask, field } from "../ui/dialog.js";
import { button, empty, table } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";
import { productName, restockButton, stockLegend, stockMeter, unitsLeft } from "./stock.js";

/** @import { HotProduct, Product } from "../lib/types.js" */
/** @typedef {{rows: (HotProduct & {product?: Product})[], others: number}} Hot */

/** @returns {Promise<HotProduct[]>} */
export async function loadMarks() {
  return (await get("/v1/admin/hot-products?limit=1000")).items;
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
  // A mark is worth showing without stock: it may be for a product to come, or the backend may be down.
  const withoutStock = allow("not_found", "not_implemented", "backend_unavailable", "overloaded");
  const rows = await Promise.all(marks.filter((mark) => busiest.includes(mark)).map(async (mark) =>
    ({ ...mark, product: await get(path`/v1/products/${mark.sku}`).catch(withoutStock) })));
  return { rows, others: marks.length - rows.length };
}

/** @param {Hot} hot */
export function hotTable({ rows, others }) {
  if (rows.length === 0) return empty("No product is hot.", "A busy product becomes hot by itself. Mark one ahead of a drop.");
  return [
    table(rows, ({ sku }) => sku, [
      { title: "Product", cell: ({ sku, product }) => productName(sku, product?.name) },
      { title: "Requests/min", kind: "number", cell: (row) => number(row.requests_per_minute) },
      {
        title: "Available",
        kind: "bar",
        cell: ({ product }) => (product ? [unitsLeft(product.stock), stockMeter(product.stock)] : h("span", { class: "quiet" }, "Not known")),
      },
      { title: "Actions", kind: "tools", cell: ({ sku, product }) => [product && restockButton(product), hotButton(sku, true)] },
    ]),
    others > 0 && h("p", { class: "more quiet" }, `And ${number(others)} with fewer requests.`),
    rows.some(({ product }) => product) && stockLegend(),
  ];
}

/**
 * @param {string} sku
 * @param {boolean} hot
 */
async function setHot(sku, hot) {
  await change(hot ? "PUT" : "DELETE", path`/v1/admin/hot-products/${sku}`);
}

/**
 * @param {string} sku
 * @param {boolean} isHot
 */
export function hotButton(sku, isHot) {
  const done = isHot ? `Unmarked ${sku}. If it stays busy, it becomes hot again.` : `${sku} is hot.`;
  return button(isHot ? "Unmark" : "Mark hot", () => attempt(() => setHot(sku, !isHot), done), { about: sku });
}

export function markButton() {
  return button("Mark hot…", () => ask({
    title: "Mark a product hot",
    text: "Its requests take the hot lane, first come first served, and cannot hold up other products.",
    fields: [field("SKU", { name: "sku", required: true })],
    verb: "Mark hot",
    act: ({ sku }) => setHot(sku, true).then(() => `${sku} is hot.`),
  }));
}
