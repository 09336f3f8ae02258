import { change, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { BLOCK_DURATIONS, askToBlock, sourceTable, unblockButton } from "../panels/sources.js";
import { ask, choice } from "../ui/dialog.js";
import { More } from "../ui/more.js";
import { badge, button, card, empty, link, panel, table, when } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";

/** @import { AutoBlock, Block } from "../lib/types.js" */

const AUTO_BLOCK = "/v1/admin/auto-block";
const REFRESH_MS = 2000;

/** @param {AbortSignal} signal */
export function sourcesView(signal) {
  const moreSources = new More(15);
  const moreBlocks = new More(25);
  const sources = new Feed(signal, REFRESH_MS, () => get(`/v1/admin/sources?limit=${moreSources.limit}`));
  const blocks = new Feed(signal, REFRESH_MS, () => get(`/v1/admin/blocks?limit=${moreBlocks.limit}`));
  const automatic = new Feed(signal, REFRESH_MS, () => get(AUTO_BLOCK));
  return [
    card({ title: "Busiest sources", hint: "Suspected bots come first.", size: "half" },
      panel(sources, (page) => [sourceTable(page), moreSources.button(page)])),
    h("div", { class: "half column" },
      card({ title: "Automatic blocking" }, panel(automatic, autoBlock)),
      card({ title: "Blocked", tools: button("Block a source…", () => askToBlock()) },
        panel(blocks, (page) => [blockTable(page.items), moreBlocks.button(page)]))),
  ];
}

/** @param {Block[]} blocks */
function blockTable(blocks) {
  if (blocks.length === 0) return empty("No source is blocked.");
  return table(blocks, ({ source }) => source, [
    {
      title: "Source",
      cell: ({ source, by, reason }) => h("div", { class: "named" },
        link("source", source), h("bdi", { class: "quiet" }, reason ?? (by === "automatic" ? "Blocked automatically" : "Blocked by an operator"))),
    },
    { title: "Since", cell: ({ since }) => when(since) },
    { title: "Until", cell: ({ expires_at }) => (expires_at ? when(expires_at) : "It is lifted") },
    { title: "Actions", kind: "tools", cell: ({ source }) => unblockButton(source) },
  ]);
}

/** @param {AutoBlock} setting */
function autoBlock({ enabled, duration }) {
  const turnOn = () => ask({
    title: "Block bots automatically?",
    text: "Every source that passes the bot threshold is blocked, also an address that many real shoppers share.",
    fields: [choice("For", "duration", BLOCK_DURATIONS)],
    verb: "Turn on",
    act: (answers) => change("PUT", AUTO_BLOCK, { enabled: true, duration: answers.duration }).then(() => "Automatic blocking is on."),
  });
  const turnOff = () => attempt(() => change("PUT", AUTO_BLOCK, { enabled: false }), "Automatic blocking is off.");
  return h("div", { class: "setting" },
    enabled ? badge("On", "good") : badge("Off"),
    h("p", {}, enabled ? `A source that passes the bot threshold is blocked for ${duration}.` : "Suspected bots are only pointed out."),
    enabled ? button("Turn off", turnOff) : button("Turn on…", turnOn));
}
