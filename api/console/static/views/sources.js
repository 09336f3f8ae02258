import { change, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { Feed } from "../lib/feed.js";
import { AUTO_BLOCK, BLOCK_DURATIONS, askToBlock, blockTable, exemptionTable, loadExemptions } from "../panels/blocks.js";
import { sourceTable } from "../panels/sources.js";
import { ask } from "../ui/dialog.js";
import { choice } from "../ui/fields.js";
import { Pager } from "../ui/pager.js";
import { badge, button, card, panel } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";

/** @import { AutoBlock } from "../lib/types.js" */

const REFRESH_MS = 2000;

/** @param {AbortSignal} signal */
export function sourcesView(signal) {
  const sourcePager = new Pager(15);
  const blockPager = new Pager(25);
  const sources = new Feed(signal, REFRESH_MS, () => sourcePager.load("/v1/admin/sources"));
  const blocks = new Feed(signal, REFRESH_MS, () => blockPager.load("/v1/admin/blocks"));
  const automatic = new Feed(signal, REFRESH_MS, () => Promise.all([get(AUTO_BLOCK), loadExemptions()]));
  return [
    card({ title: "Busiest sources", hint: "Suspected bots come first.", size: "half" },
      panel(sources, (page) => [sourceTable(page.items), page.buttons])),
    h("div", { class: "half column" },
      card({ title: "Blocked", tools: button("Block a source…", () => askToBlock()) },
        panel(blocks, (page) => [blockTable(page.items), page.buttons])),
      card({ title: "Automatic blocking" }, panel(automatic, ([setting, exempt]) => [autoBlock(setting), exemptionTable(exempt)]))),
  ];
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
  const turnOff = () => attempt(() => change("PUT", AUTO_BLOCK, { enabled: false }).then(() => "Automatic blocking is off."));
  return h("div", { class: "setting" },
    enabled ? badge("On", "good") : badge("Off"),
    h("p", {}, enabled ? `A source that passes the bot threshold is blocked for ${duration?.replace(/(?<=\D)(0m)?0s$/, "")}.` : "Suspected bots are only pointed out."),
    enabled ? button("Turn off", turnOff) : button("Turn on…", turnOn));
}
