import { Feed } from "../lib/feed.js";
import { auditCard } from "../panels/audit.js";
import { caps } from "../panels/caps.js";
import { parkedTable } from "../panels/parked.js";
import { webhooksTable } from "../panels/webhooks.js";
import { Pager } from "../ui/pager.js";
import { card, panel } from "../ui/parts.js";

/**
 * @param {AbortSignal} signal
 * @param {URLSearchParams} _
 * @param {import("../lib/health.js").Health} health
 */
export function operationsView(signal, _, health) {
  const pager = new Pager(25);
  const parked = new Feed(signal, 5000, () => pager.load("/v1/admin/parked"));
  return [
    card({ title: "Backend caps", hint: "The most that cartq asks of the database. What does not fit waits in the queue.", size: "half" },
      panel(health.capacity, caps, signal)),
    auditCard(),
    card({ title: "Webhooks", hint: "Lag is the age of the oldest event that is still to be delivered." },
      panel(health.webhooks, (page) => webhooksTable(page.items), signal)),
    card({ title: "Parked records" }, panel(parked, (page) => [parkedTable(page.items), page.buttons])),
  ];
}
