// A source's page.
import { path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { blockButton, blockOf, exemptionOf, unblockButton, until } from "../panels/blocks.js";
import { requestTable } from "../panels/orders.js";
import { Pager } from "../ui/pager.js";
import { badge, card } from "../ui/parts.js";
import { absent } from "./finder.js";

/** @type {import("./finder.js").Finder} */
export function source(name, certain) {
  const pager = new Pager(25);
  return async () => {
    const found = await Promise.all([pager.load(path`/v1/admin/sources/${name}/requests`), blockOf(name), exemptionOf(name)]).catch(absent);
    if (!found) return undefined;
    const [requests, block, exemption] = found;
    if (!certain && !block && !exemption && requests.items.length === 0) return undefined;
    return card({
      title: [h("bdi", {}, name), " ", block && badge(`Blocked ${until(block)}`, "bad")],
      hint: "Source. Requests that were turned away are not stored, and a very busy source’s may be thinned out.",
      tools: block ? unblockButton(name) : blockButton(name),
    },
    exemption && !block && h("p", { class: "notice" }, `It was unblocked, so automatic blocking leaves it alone until ${moment(exemption.expires_at)}.`),
    requestTable(requests.items), requests.buttons);
  };
}
