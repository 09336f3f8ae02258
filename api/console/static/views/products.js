import { get } from "../lib/api.js";
import { Feed } from "../lib/feed.js";
import { cleaned, number } from "../lib/format.js";
import { catalogTable } from "../panels/catalog.js";
import { hotButton, hotTable, loadHot, loadMarks, markButton } from "../panels/hot.js";
import { importForm } from "../panels/import.js";
import { downloadButton } from "../ui/download.js";
import { searchBox } from "../ui/fields.js";
import { Pager } from "../ui/pager.js";
import { card, empty, link, panel, table } from "../ui/parts.js";

/** @import { Page, TopProduct } from "../lib/types.js" */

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
    card({ title: "Import", hint: "A CSV or Excel file, such as your shop’s own export. It is checked whole before anything changes." }, importForm()),
  ];
}

/** @param {Page<TopProduct>} page */
function topTable({ items }) {
  if (items.length === 0) return empty("No request was counted in the last minute.");
  return table(items, ({ sku }) => sku, [
    { title: "SKU", cell: ({ sku }) => link("product", sku) },
    { title: "Requests/min", kind: "number", cell: (row) => number(row.requests_per_minute) },
    { title: "Actions", kind: "tools", cell: ({ sku, hot }) => hotButton(sku, hot) },
  ]);
}

/** @param {AbortSignal} signal */
function catalogCard(signal) {
  const pager = new Pager(10);
  const feed = new Feed(signal, REFRESH_MS, async () => {
    const q = cleaned(search.value);
    const [page, marks] = await Promise.all([pager.load("/v1/admin/products", { q }), loadMarks()]);
    return { q, page, marks };
  });
  const search = searchBox("Part of a name or SKU", feed.refresh);
  return card({ title: "Catalogue", tools: [search, downloadButton("catalogue", () => "/v1/admin/export")] },
    panel(feed, ({ q, page, marks }) => {
      if (page.items.length > 0 || page.buttons) return [...catalogTable(page.items, marks), page.buttons];
      return q ? empty(`No name or SKU has “${q}”.`) : empty("The catalogue is empty.", "Import a file below.");
    }));
}
