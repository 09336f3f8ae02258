import { change, newKey } from "../lib/api.js";
import { ask } from "../ui/dialog.js";
import { checkbox, field, numberField } from "../ui/fields.js";

const RULES = { sale_window: "Even outside the sale’s times", limit: "Even past the shopper’s limit" };

/** Asks for an order that staff make for a shopper, as on the phone. */
export function askStaffOrder() {
  const key = newKey(); // one per dialog, so a second try after a lost answer makes no second order
  ask({
    title: "New order", verb: "Make the order",
    text: "The units come from those on sale, not from the shopper’s cart. Unless it is paid in time, the order lapses.",
    fields: [
      field("User ID", { name: "user_id", required: true }),
      field("SKU", { name: "sku", required: true }),
      numberField("Units", { name: "quantity", min: 1, value: 1, required: true }),
      field("Reference (optional)", { name: "reference" }),
      ...Object.entries(RULES).map(([rule, label]) => checkbox(label, rule)),
    ],
    async act(answers) {
      const { user_id, sku, quantity, reference } = answers;
      const order = await change("POST", "/v1/admin/orders", {
        user_id, items: [{ sku, quantity: Number(quantity) }], reference: reference || undefined,
        ignore: Object.keys(RULES).filter((rule) => answers[rule] === "on"),
      }, key);
      return `Order ${order.id} is made.`;
    },
  });
}
