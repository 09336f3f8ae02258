import { get, path } from "../lib/api.js";
import { words } from "../lib/format.js";
import { eventTable } from "../panels/history.js";
import { statusBadge } from "../panels/orders.js";
import { card, facts, link, section, when } from "../ui/parts.js";
import { absent } from "./finder.js";

/** @import { CartRequest, LogEvent } from "../lib/types.js" */

/** @type {import("./finder.js").Finder} */
export const request = (id) => async () => {
  /** @type {CartRequest | undefined} */
  const found = await get(path`/v1/cart-requests/${id}`).catch(absent);
  if (!found) return undefined;
  /** @type {LogEvent[]} The request is worth showing without them, as when the database is down. */
  const actions = await get(path`/v1/users/${found.user_id}/actions?limit=1000`).then((page) => page.items, () => []);
  const events = actions.filter((event) => event.request_id === id);
  return card({ title: ["Request ", statusBadge(found.status)], hint: id },
    facts({
      Reason: found.reason && words(found.reason),
      Product: link("product", found.sku),
      User: link("user", found.user_id),
      Source: link("source", found.source),
      Lane: words(found.lane),
      Accepted: when(found.accepted_at),
      "Timed out": found.timed_out_at && when(found.timed_out_at),
    }),
    events.length > 0 && [section("What it did"), eventTable(events)]);
};
