import { get, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { number } from "../lib/format.js";
import { hotButton, hotTable, loadHot, loadMarks, markButton } from "../panels/hot.js";
import { importForm } from "../panels/import.js";
import { productName, restockButton, stockLegend, stockMeter, unitsLeft } from "../panels/stock.js";
import { More } from "../ui/more.js";
import { card, empty, link, panel, table } from "../ui/parts.js";

/** @import { HotProduct, Page, Product, TopProduct } from "../lib/types.js" */

const REFRESH_MS = 5000;
const HOT_ROWS = 25;

/** @param {AbortSignal} signal */
export function productsView(signal) {
  const hot = new Feed(signal, REFRESH_MS, () => loadHot(HOT_ROWS));
  const top = new Feed(signal, REFRESH_MS, () => get("/v1/admin/top-products?limit=5"));
  return [
    card({ title: "Hot products", tools: markButton(), size: "half" }, panel(hot, hotTable)),
    card({ title: "Most requested", size: "half" }, panel(top, topTable)),
    catalogCard(signal),
    card({ title: "Import", hint: "A sku column, and any of name, unit_price and on_hand. The file is checked whole before anything changes." },
      importForm()),
  ];
}

/** @param {Page<TopProduct>} page */
function topTable({ items }) {
  if (items.length === 0) return empty("No requests in the last minute.");
  return table(items, ({ sku }) => sku, [
    { title: "SKU", cell: ({ sku }) => link("product", sku) },
    { title: "Requests/min", kind: "number", cell: (row) => number(row.requests_per_minute) },
    { title: "Actions", kind: "tools", cell: ({ sku, hot }) => hotButton(sku, hot) },
  ]);
}

/** @param {AbortSignal} signal */
function catalogCard(signal) {
  const more = new More(10);
  const prefix = h("input", { type: "search", "aria-label": "SKU starts with", placeholder: "SKU starts with…", autocapitalize: "off" });
  const feed = new Feed(signal, REFRESH_MS, () =>
    Promise.all([get(`/v1/admin/products?${query({ prefix: prefix.value, limit: String(more.limit) })}`), loadMarks()]));
  prefix.oninput = feed.refresh;

  /** @param {[Page<Product>, HotProduct[]]} data */
  function render([page, marks]) {
    if (page.items.length === 0) {
      return prefix.value ? empty("No SKU starts with that.", "SKUs are case-sensitive.") : empty("The catalogue is empty.", "Import a file below.");
    }
    const hot = new Set(marks.map(({ sku }) => sku));
    return [
      table(page.items, ({ sku }) => sku, [
        { title: "Product", cell: ({ sku, name }) => productName(sku, name) },
        { title: "Price", kind: "number", cell: ({ unit_price }) => unit_price },
        { title: "Available", kind: "bar", cell: ({ stock }) => [unitsLeft(stock), stockMeter(stock)] },
        { title: "Actions", kind: "tools", cell: (product) => [restockButton(product), hotButton(product.sku, hot.has(product.sku))] },
      ]),
      more.button(page),
      stockLegend(),
    ];
  }
  return card({ title: "Catalogue", tools: prefix }, panel(feed, render));
}
