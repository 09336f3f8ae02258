// Records that a worker set aside, so as not to stall their shard.
import { change, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, words } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { badge, button, empty, link, table, when } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";

/** @import { Parked } from "../lib/types.js" */

/** @param {Parked[]} records */
export function parkedTable(records) {
  if (records.length === 0) return empty("Nothing is parked.", "A record that a worker cannot process would wait here.");
  return table(records, ({ id }) => id, [
    { title: "Parked", cell: ({ parked_at }) => when(parked_at) },
    {
      title: "Kind",
      cell: ({ kind, replayed_at }) => h("div", { class: "tagged" }, badge(words(kind), "warn"), replayed_at && badge("Replayed", "good")),
    },
    { title: "Cause", cell: ({ cause, request_id }) => h("div", { class: "named" }, cause, link("request", request_id)) },
    { title: "Shard", cell: ({ lane, shard }) => `${words(lane)} · ${shard}` },
    { title: "Actions", kind: "tools", cell: (record) => [replayButton(record), inspectButton(record)] },
  ]);
}

/** @param {Parked} record */
function replayButton({ id }) {
  return button("Replay", () => attempt(() => change("POST", path`/v1/admin/parked/${id}/replay`).then(() => "Queued the record again.")), { about: id });
}

/** @param {Parked} record */
function inspectButton({ id, size_bytes, preview }) {
  return button("Inspect…", () => ask({
    title: "Parked record",
    text: `${counted(size_bytes, "byte")}, which start as below. Discarding it cannot be undone.`,
    fields: [h("pre", { tabindex: 0 }, preview)],
    verb: "Discard",
    danger: true,
    act: () => change("DELETE", path`/v1/admin/parked/${id}`).then(() => "Discarded the record."),
  }), { about: id });
}
