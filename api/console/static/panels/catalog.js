// Products in a list.
import { table } from "../ui/parts.js";
import { editButton } from "./edit.js";
import { hotButton } from "./hot.js";
import { productName, restockButton, stockLegend, stockMeter, unitsLeft } from "./stock.js";

/** @import { HotProduct, Product } from "../lib/types.js" */

/**
 * @param {Product[]} products
 * @param {HotProduct[]} marks
 */
export function catalogTable(products, marks) {
  const hot = new Set(marks.map(({ sku }) => sku));
  return [
    table(products, ({ sku }) => sku, [
      { title: "Product", cell: (product) => productName(product.sku, product) },
      { title: "Price", kind: "number", cell: ({ unit_price }) => unit_price },
      { title: "Available", kind: "bar", cell: ({ stock }) => [unitsLeft(stock), stockMeter(stock)] },
      { title: "Actions", kind: "tools", cell: (product) => [editButton(product), restockButton(product), hotButton(product.sku, hot.has(product.sku))] },
    ]),
    stockLegend(),
  ];
}
