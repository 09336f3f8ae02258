// Where a product's units are.
import { change, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button, section, table } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";
import { count } from "./stock.js";

/** @param {import("../lib/types.js").Product} product */
export function locationsSection(product) {
  const { sku, stock } = product;
  /** @param {string} name */
  const remove = (name) => change("DELETE", path`/v1/admin/stock/${sku}/locations/${name}`).then(() => `Removed ${name}.`);
  return [
    section("Locations", button("Add location", () => count(product, { isNew: true }), { about: sku })),
    stock.locations
      ? h("div", { "data-key": "locations" }, table(Object.entries(stock.locations), ([name]) => name, [
        { title: "Location", cell: ([name]) => h("bdi", {}, name) },
        { title: "On hand", kind: "number", cell: ([, units]) => number(units) },
        {
          title: "Actions",
          kind: "tools",
          cell: ([name, units]) => [
            button("Set count", () => count(product, { location: name }), { about: name }),
            units === 0 && button("Remove", () => attempt(() => remove(name)), { about: name }),
          ],
        },
      ]))
      : h("p", { class: "quiet", "data-key": "no locations" }, "None: all its stock is in one place."),
  ];
}
