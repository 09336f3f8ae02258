// A user's page.
import { get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { History } from "../panels/history.js";
import { lineTable, orderTable } from "../panels/orders.js";
import { Pager } from "../ui/pager.js";
import { card, empty, facts, link, section } from "../ui/parts.js";
import { absent } from "./finder.js";

/** @import { Cart, LogEvent, Page } from "../lib/types.js" */

/**
 * The guests whose carts the user took over. What they did before stays under their own IDs.
 * @param {string} id
 */
async function guestsOf(id) {
  /** @type {Page<LogEvent>} */
  const merges = await get(path`/v1/admin/events?user_id=${id}&type=cart_merged&newest=true&limit=1000`);
  return [...new Set(merges.items.map(({ reason }) => reason))];
}

/** @type {import("./finder.js").Finder} */
export function user(id, certain) {
  const history = new History({ user_id: id });
  const pager = new Pager(10);
  return async () => {
    /** @type {Promise<Cart>} */
    const reading = get(path`/v1/carts/${id}`);
    const found = await Promise.all([reading, pager.load(path`/v1/users/${id}/orders`), history.load()]).catch(absent);
    if (!found) return undefined;
    const [cart, orders, events] = found;
    if (!certain && cart.items.length === 0 && orders.items.length === 0 && events.isEmpty) return undefined;
    const guests = await guestsOf(id);
    return card({ title: h("bdi", {}, id), hint: "User" },
      guests.length > 0 && facts({ "Earlier history, as a guest": h("span", { class: "tagged" }, guests.map((guest) => link("user", guest))) }),
      section("Cart"), cart.items.length > 0 ? lineTable(cart.items) : empty("The cart is empty."),
      section("Orders"), orderTable(orders.items), orders.buttons,
      section("History", history.filter()), events.content);
  };
}
