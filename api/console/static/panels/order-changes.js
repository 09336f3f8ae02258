// An order's lines and history, and the dialogs that change it.
import { change, newKey, path } from "../lib/api.js";
import { number, withZone, words } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { checkbox, choice, field, numberField } from "../ui/fields.js";
import { button, link, table } from "../ui/parts.js";

/** @import { Order, OrderChange, OrderLine } from "../lib/types.js" */

/** @param {OrderLine} line */
const unshipped = (line) => line.quantity - line.cancelled - line.shipped;
/** @param {OrderLine} line */
const returnable = (line) => line.shipped - line.returned;

/** @param {OrderLine[]} lines */
export function orderLineTable(lines) {
  const counts = /** @type {const} */ (["cancelled", "shipped", "returned"]).filter((count) => lines.some((line) => line[count] > 0));
  return table(lines, ({ sku, unit_price }) => `${sku} ${unit_price}`, [
    { title: "Product", cell: ({ sku, name }) => link("product", sku, name) },
    ...[/** @type {const} */ ("quantity"), ...counts].map((count) => ({
      title: words(count), kind: /** @type {const} */ ("number"), cell: (/** @type {OrderLine} */ line) => number(line[count]),
    })),
    { title: "Unit price", kind: "number", cell: ({ unit_price }) => unit_price },
  ]);
}

/** @param {OrderChange} step */
export function describeChange({ kind, items, for_sku, location, restock, pay_by, reference }) {
  const facts = [
    items?.map(({ sku, quantity }) => `${number(quantity)} × ${sku}`).join(", "),
    for_sku && `for ${for_sku}`,
    kind === "return" && (restock ? "restocked" : "not restocked"),
    location && `at ${location}`,
    pay_by && `pay by ${withZone(pay_by)}`,
    reference !== undefined && (reference ? `reference ${reference}` : "no reference"),
  ].filter(Boolean);
  return facts.length > 0 ? `${words(kind)}: ${facts.join(", ")}` : words(kind);
}

/**
 * A button for each change that the order allows now.
 * @param {Order} order
 */
export function orderChanges(order) {
  const open = unitsBySKU(order, unshipped);
  const shipped = unitsBySKU(order, returnable);
  const location = () => field("Location (optional)", { name: "location" });
  return [
    order.status === "paid" && changeButton(order, "Ship", "/shipments", {
      text: "The units leave the stock on hand.",
      fields: () => [...quantityFields(open, true), location()],
      body: (answers) => ({ items: itemsOf(open, answers), location: answers.location || undefined }),
    }),
    open.length > 0 && changeButton(order, "Exchange", "/exchanges", {
      text: "The price stays. If the other product has too few units, nothing changes.",
      fields: () => [
        choice("Product", "sku", Object.fromEntries(open.map(([sku]) => [sku, sku]))),
        numberField("Units", { name: "quantity", min: 1, value: 1, required: true }),
        field("For the SKU", { name: "for_sku", required: true }),
      ],
      body: ({ sku, quantity, for_sku }) => ({ sku, quantity: Number(quantity), for_sku }),
    }),
    open.length > 0 && changeButton(order, "Cancel units", "/cancellations", {
      text: "The units go on sale again at once, and leave the total. cartq refunds nothing.",
      danger: true,
      fields: () => quantityFields(open, false),
      body: (answers) => ({ items: itemsOf(open, answers) }),
    }),
    shipped.length > 0 && changeButton(order, "Take back", "/returns", {
      text: "Returned units no longer count against the shopper’s limit. cartq refunds nothing.",
      fields: () => [...quantityFields(shipped, false), checkbox("Put them on sale again", "restock"), location()],
      body: (answers) => ({ items: itemsOf(shipped, answers), restock: answers.restock === "on", location: answers.location || undefined }),
    }),
    order.status === "created" && changeButton(order, "Return to cart", "/status", {
      text: "The order is cancelled, and its units are held in the shopper’s cart again.",
      danger: true,
      body: () => ({ status: "cancelled", return_to_cart: true }),
    }),
    hasLapsed(order) && changeButton(order, "Revive as paid", "/status", {
      text: "Give the payment’s ID as details. If the units are gone, the payment goes on the refund list.",
      body: () => ({ status: "paid", revive: true }),
    }),
    changeButton(order, "Edit", "", {
      text: order.status === "created" ? `Unless it is paid, the order lapses at ${withZone(order.pay_by)}.` : "The reference is the shop’s own name for the order.",
      fields: () => [
        field("Reference", { name: "reference", value: order.reference }),
        order.status === "created" && field("New time to pay by (optional)", { name: "pay_by", type: "datetime-local" }),
      ],
      body: ({ reference, pay_by }) => ({ reference, pay_by: pay_by ? new Date(pay_by).toISOString() : undefined }),
    }),
  ].filter((control) => control !== false);
}

/**
 * @param {Order} order
 * @param {string} verb
 * @param {string} route What follows the order's path. The order itself takes a PATCH.
 * @param {{text: string, danger?: boolean, fields?: () => import("../lib/dom.js").Leaf[],
 *   body: (answers: Record<string, string>) => object}} form
 */
function changeButton({ id }, verb, route, { text, danger, fields, body }) {
  return button(verb, () => {
    const key = newKey(); // one per dialog, so a second try after a lost answer changes nothing twice
    ask({
      title: verb, text, danger, verb,
      fields: [...(fields?.() ?? []), field("Details (optional)", { name: "details" })],
      async act(answers) {
        await change(route ? "POST" : "PATCH", path`/v1/orders/${id}` + route, { ...body(answers), details: answers.details || undefined }, key);
        return "The order is changed.";
      },
    });
  }, { about: "(this order)" });
}

/** @param {Order} order */
function hasLapsed({ status, history, pay_by }) {
  const first = history.findLast((step) => step.status !== "created");
  return status === "cancelled" && first?.status === "cancelled" && Date.parse(first.at) >= Date.parse(pay_by);
}

/**
 * Calls name units by SKU, though an order may have a SKU at several prices.
 * @param {Order} order
 * @param {(line: OrderLine) => number} count
 */
function unitsBySKU({ items }, count) {
  /** @type {Map<string, number>} */
  const units = new Map();
  for (const line of items) units.set(line.sku, (units.get(line.sku) ?? 0) + count(line));
  return [...units].filter(([, quantity]) => quantity > 0);
}

/**
 * @param {[string, number][]} units
 * @param {boolean} all Whether the fields start at all the units, or at none.
 */
function quantityFields(units, all) {
  return units.map(([sku, max], i) =>
    numberField(`${sku} (of ${number(max)})`, { name: `units-${i}`, min: 0, max, value: all ? max : 0 }));
}

/**
 * @param {[string, number][]} units
 * @param {Record<string, string>} answers
 */
function itemsOf(units, answers) {
  const items = units.map(([sku], i) => ({ sku, quantity: Number(answers[`units-${i}`]) })).filter(({ quantity }) => quantity > 0);
  if (items.length === 0) throw new Error("Give at least one unit.");
  return items;
}
