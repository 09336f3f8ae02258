// How each webhook is doing, and rewinding one.
import { change, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, withZone } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { field } from "../ui/fields.js";
import { badge, button, empty, table, when } from "../ui/parts.js";

/** @import { Webhook } from "../lib/types.js" */

/** @type {Record<Webhook["state"], [string, import("../ui/parts.js").Tone]>} */
const STATES = { ok: ["Working", "good"], failing: ["Failing", "warn"], stopped: ["Stopped", "bad"] };

/** @param {Webhook[]} webhooks */
export function webhooksTable(webhooks) {
  if (webhooks.length === 0) return empty("No webhook is set up.", "Start the server with --webhook-url to post events to your own systems.");
  return table(webhooks, ({ id }) => id, [
    { title: "Receiver", cell: ({ origin, id }) => h("div", { class: "named" }, origin, h("span", { class: "quiet" }, id)) },
    { title: "State", cell: ({ state }) => badge(...STATES[state]) },
    { title: "Lag", cell: ({ state, lag_seconds }) => (state === "stopped" ? "Unknown" : lag_seconds > 0 ? duration(lag_seconds * 1000) : "None") },
    { title: "Last delivery", cell: ({ delivered_at }) => (delivered_at ? when(delivered_at) : "Never") },
    {
      title: "Last error",
      cell: ({ last_error, last_error_at }) => h("div", { class: "named" }, last_error ?? "None", last_error_at && h("span", { class: "quiet" }, when(last_error_at))),
    },
    { title: "Actions", kind: "tools", cell: (webhook) => button("Rewind…", () => rewind(webhook), { about: webhook.id }) },
  ]);
}

/** @param {Webhook} webhook */
function rewind({ id, origin, lag_seconds }) {
  const oldestWaiting = lag_seconds > 0 ? Date.now() - lag_seconds * 1000 : Infinity;
  ask({
    title: `Rewind ${origin}`,
    text: "It goes on with the events from this time, or with the oldest that are kept. The receiver gets again those that it has had.",
    fields: [field("Send from", { name: "since", type: "datetime-local", required: true })],
    verb: "Rewind",
    preview: ({ since }) => (since ? `From ${withZone(since)}.` : ""),
    doubt: async ({ since }) => (Date.parse(since) > oldestWaiting ? "That skips events that the receiver has not had." : undefined),
    async act({ since }) {
      await change("PUT", path`/v1/admin/webhooks/${id}/cursor`, { since: new Date(since) });
      return `${origin} goes on from ${withZone(since)}.`;
    },
  });
}
