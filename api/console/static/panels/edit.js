// The form that edits a product.
import { change, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, withZone } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { checkbox, field, numberField } from "../ui/fields.js";
import { button } from "../ui/parts.js";

/** @import { Product } from "../lib/types.js" */
/** @import { Answers } from "../ui/dialog.js" */

const ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

/**
 * A time as a datetime-local field has it, which is in the browser's zone and does not say so.
 * @param {string | undefined} time
 */
export function local(time) {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, "2000-01-01T00:00".length);
}

/** @param {string} text */
export const instant = (text) => new Date(text).toISOString();

/** @type {Record<string, (text: string) => unknown>} How each answer becomes a value of the API. */
const VALUES = {
  name: String, unit_price: String, limit_group: String, per_user_limit: Number, hold_seconds: Number, sale_starts_at: instant, sale_ends_at: instant,
};

/**
 * @param {string} label
 * @param {string} name
 * @param {string} value
 */
export function timeField(label, name, value) {
  const control = field(`${label} (${ZONE})`, { name, value, type: "datetime-local", max: "9999-12-31T23:59" });
  const input = /** @type {HTMLInputElement} */ (control.control);
  // Emptying such a field by hand takes a key press for each of its parts.
  const clear = button("Clear", () => {
    input.value = "";
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }, { about: label.toLowerCase() });
  return h("div", { class: "clearable" }, control, clear);
}

/** @param {Product} product */
function edit(product) {
  /** @type {Answers} */
  const before = {
    name: product.name, unit_price: product.unit_price, limit_group: product.limit_group ?? "",
    per_user_limit: String(product.per_user_limit ?? ""), hold_seconds: String(product.hold_seconds ?? ""),
    sale_starts_at: local(product.sale_starts_at), sale_ends_at: local(product.sale_ends_at),
  };
  /** @param {string} name */
  const filled = (name) => ({ name, value: before[name] });

  /**
   * Only what was edited is sent, so that a colleague's change to another field stays.
   * @param {Answers} answers
   * @returns {Record<string, any>}
   */
  function edits(answers) {
    const edited = Object.keys(before).filter((name) => answers[name] !== before[name]);
    const withdrawn = "withdrawn" in answers;
    return {
      ...Object.fromEntries(edited.map((name) => [name, answers[name] === "" ? null : VALUES[name](answers[name])])),
      ...(withdrawn !== Boolean(product.withdrawn) && { withdrawn }),
    };
  }

  ask({
    title: `Edit ${product.sku}`,
    text: "Empty a field to clear it.",
    fields: [
      h("div", { class: "fields" },
        field("Name", { ...filled("name"), required: true }),
        field("Price", { ...filled("unit_price"), required: true, inputmode: "decimal", onfocus: (event) => event.target.select() }),
        numberField("Limit per user", { ...filled("per_user_limit"), min: 1, placeholder: "None" }),
        field("Limit group", { ...filled("limit_group"), placeholder: "None" }),
        numberField("Hold, in seconds", { ...filled("hold_seconds"), min: 1, placeholder: "The server’s default" })),
      timeField("Sale starts", "sale_starts_at", before.sale_starts_at),
      timeField("Sale ends", "sale_ends_at", before.sale_ends_at),
      checkbox("Withdrawn from sale", "withdrawn", product.withdrawn),
    ],
    verb: "Save",
    preview(answers) {
      const { unit_price, sale_starts_at, sale_ends_at, withdrawn } = edits(answers);
      return [
        unit_price && `The price goes from ${product.unit_price} to ${unit_price}, in carts too.`,
        sale_starts_at && `The sale starts ${withZone(sale_starts_at)}.`,
        sale_ends_at && `The sale ends ${withZone(sale_ends_at)}.`,
        withdrawn && `Withdrawing it takes ${counted(product.stock.held, "unit")} out of shoppers’ carts. Orders stay.`,
      ].filter(Boolean).join(" ");
    },
    async act(answers) {
      const body = edits(answers);
      if (Object.keys(body).length === 0) return "Nothing was changed.";
      return `Saved ${(await change("PUT", path`/v1/admin/products/${product.sku}`, body)).name}.`;
    },
  });
}

/** @param {Product} product */
export function editButton(product) {
  return button("Edit", () => edit(product), { about: product.sku });
}
