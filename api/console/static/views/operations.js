import { get } from "../lib/api.js";
import { Feed } from "../lib/feed.js";
import { auditCard } from "../panels/audit.js";
import { CAPACITY, caps } from "../panels/capacity.js";
import { parkedTable } from "../panels/parked.js";
import { More } from "../ui/more.js";
import { card, panel } from "../ui/parts.js";

/** @param {AbortSignal} signal */
export function operationsView(signal) {
  const more = new More(25);
  const capacity = new Feed(signal, 2000, () => get(CAPACITY));
  const parked = new Feed(signal, 5000, () => get(`/v1/admin/parked?limit=${more.limit}`));
  return [
    card({ title: "Backend caps", hint: "The most that cartq asks of the database. What does not fit waits in the queue.", size: "half" },
      panel(capacity, caps)),
    auditCard(),
    card({ title: "Parked records" }, panel(parked, (page) => [parkedTable(page.items), more.button(page)])),
  ];
}
