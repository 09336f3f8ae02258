// A product's page.
import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, number, withZone } from "../lib/format.js";
import { catalogTable } from "../panels/catalog.js";
import { editButton } from "../panels/edit.js";
import { History } from "../panels/history.js";
import { hotButton, loadMarks } from "../panels/hot.js";
import { locationsSection } from "../panels/locations.js";
import { countButton, restockButton, stockLegend, stockMeter, whyNotOnSale } from "../panels/stock.js";
import { Pager } from "../ui/pager.js";
import { badge, card, facts, section } from "../ui/parts.js";
import { absent } from "./finder.js";

/** @import { Product } from "../lib/types.js" */
/** @import { Finder } from "./finder.js" */

/** @type {Finder} */
export function product(sku) {
  const history = new History({ sku });
  return async () => {
    /** @type {Product | undefined} */
    const found = await get(path`/v1/products/${sku}`).catch(absent);
    if (!found) return undefined;
    const [marks, events] = await Promise.all([loadMarks(), history.load()]);
    const hot = marks.some((mark) => mark.sku === sku);
    const closed = whyNotOnSale(found);
    const { stock } = found;
    return card({
      title: [h("bdi", {}, found.name), " ", hot && badge("Hot", "warn")],
      hint: `Product ${sku}`,
      tools: [editButton(found), restockButton(found), countButton(found), hotButton(sku, hot)],
    },
    closed && h("p", { class: "notice warn", "data-key": "closed" }, `Not on sale: ${closed}.`),
    facts({
      "On hand": number(stock.on_hand),
      Shortfall: stock.shortfall > 0 && badge(number(stock.shortfall), "bad"),
      Price: found.unit_price,
      "Limit per user": found.per_user_limit?.toString(),
      "Limit group": found.limit_group,
      Hold: found.hold_seconds !== undefined && duration(found.hold_seconds * 1000),
      "Sale starts": found.sale_starts_at && withZone(found.sale_starts_at),
      "Sale ends": found.sale_ends_at && withZone(found.sale_ends_at),
    }),
    stockMeter(stock), stockLegend(stock),
    ...locationsSection(found),
    section("History", history.filter()), events.content);
  };
}

/**
 * Finds products by a part of their name or SKU.
 * @type {Finder}
 */
export function products(q) {
  const pager = new Pager(10);
  return async () => {
    const page = await pager.load("/v1/admin/products", { q }).catch(absent);
    // The product with exactly this SKU has its own card.
    if (!page || (page.items.every(({ sku }) => sku === q) && !page.buttons)) return undefined;
    return card({ title: "Products", hint: `Those whose name or SKU has “${q}”` }, catalogTable(page.items, await loadMarks()), page.buttons);
  };
}
