// Blocking and unblocking sources.
import { change, get, path, query } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { ask } from "../ui/dialog.js";
import { choice, field, reasonField } from "../ui/fields.js";
import { button, empty, link, table, when } from "../ui/parts.js";
import { attempt } from "../ui/toast.js";

/** @import { Block, Exemption, Page, Source } from "../lib/types.js" */

export const AUTO_BLOCK = "/v1/admin/auto-block";
export const BLOCK_DURATIONS = { "10m": "10 minutes", "60m": "1 hour", "1440m": "1 day" };

/** Such as 10.0.0.0/8, 10.0.*, 10.0.0., 10.0.0.x, 10.0.0.1-99, 2001:db8:: or a list. */
const LOOKS_LIKE_MANY = /\/[\d.]+$|[*%,; ]|[.:]$|^[\d.]+(x[.x]*|[-–~][\d.]+)$|^\d+(\.\d+){1,2}$/i;

/**
 * Reads a whole list of marks, of which the server keeps a few thousand at most.
 * @param {string} route
 */
async function loadAll(route) {
  const items = [];
  for (let after = /** @type {string | undefined} */ (""); after !== undefined;) {
    /** @type {Page<any>} */
    const page = await get(`${route}?${query({ limit: "1000", after })}`);
    items.push(...page.items);
    after = page.next;
  }
  return items;
}

/** @returns {Promise<Exemption[]>} */
export const loadExemptions = () => loadAll(`${AUTO_BLOCK}/exemptions`);

/**
 * @param {string} source
 * @returns {Promise<Block | undefined>}
 */
export const blockOf = async (source) => (await loadAll("/v1/admin/blocks")).find((block) => block.source === source);

/** @param {string} source */
export const exemptionOf = async (source) => (await loadExemptions()).find((exemption) => exemption.source === source);

/**
 * Whether any request is known to have come from exactly this source. When that cannot be read, it gets the benefit of the doubt.
 * @param {string} source
 */
async function isKnown(source) {
  /** @type {Source[]} */
  const busiest = await loadAll("/v1/admin/sources");
  return busiest.some((row) => row.source === source) ||
    get(path`/v1/admin/sources/${source}/requests?limit=1`).then((page) => page.items.length > 0, () => true);
}

/** @param {Block} block */
export const until = ({ expires_at }) => (expires_at ? `until ${moment(expires_at)}` : "until it is unblocked");

/** @param {string} [given] Without a source, the dialog asks for it. */
export function askToBlock(given) {
  ask({
    title: given ? `Block ${given}?` : "Block a source",
    text: "Its cart requests are refused, and what it holds already stays. Many shoppers can share one address.",
    fields: [
      given === undefined && field("Source", { name: "source", required: true }),
      choice("For", "duration", { ...BLOCK_DURATIONS, "": "Until unblocked" }),
      reasonField(),
    ],
    verb: "Block",
    danger: true,
    async doubt({ source = given ?? "", duration }) {
      const block = await blockOf(source);
      const endsAt = duration ? Date.now() + parseInt(duration) * 60_000 : Infinity;
      if (block && endsAt < (block.expires_at ? Date.parse(block.expires_at) : Infinity)) {
        return `${source} is already blocked ${until(block)}. This would end that block sooner.`;
      }
      if (!LOOKS_LIKE_MANY.test(source) || await isKnown(source)) return undefined;
      return `A block matches one source exactly, never a range or a pattern, and no request has come from “${source}”. Block each address by itself.`;
    },
    async act({ source = given ?? "", duration, reason }) {
      const block = await change("PUT", path`/v1/admin/blocks/${source}`, { duration: duration || undefined, reason: reason || undefined });
      if (given || await isKnown(source).catch(() => true)) return `Blocked ${source} ${until(block)}.`;
      return `Blocked ${source}, but no request on record came from exactly that, so this may stop nothing.`;
    },
  });
}

/**
 * @param {string} source
 * @param {boolean} [urgent]
 */
export function blockButton(source, urgent = false) {
  return button("Block", () => askToBlock(source), { about: source, style: urgent && "danger" });
}

/** @param {string} source */
export function unblockButton(source) {
  return button("Unblock", () => attempt(async () => {
    await change("DELETE", path`/v1/admin/blocks/${source}`);
    const exemption = await exemptionOf(source).catch(() => undefined);
    return `Unblocked ${source}.${exemption ? ` Automatic blocking leaves it alone until ${moment(exemption.expires_at)}.` : ""}`;
  }), { about: source });
}

/** @param {Block[]} blocks */
export function blockTable(blocks) {
  if (blocks.length === 0) return empty("No source is blocked.");
  return table(blocks, ({ source }) => source, [
    {
      title: "Source",
      cell: ({ source, by, reason }) => h("div", { class: "named" },
        link("source", source), h("bdi", { class: "quiet" }, reason ?? (by === "automatic" ? "Blocked automatically" : "Blocked by an operator"))),
    },
    { title: "Since", cell: ({ since }) => when(since) },
    { title: "Until", cell: ({ expires_at }) => (expires_at ? when(expires_at) : "No end") },
    { title: "Actions", kind: "tools", cell: ({ source }) => unblockButton(source) },
  ]);
}

/** @param {Exemption[]} exemptions */
export function exemptionTable(exemptions) {
  return exemptions.length > 0 && h("div", { class: "exemptions scrolling" }, table(exemptions, ({ source }) => source, [
    { title: "Unblocked lately", cell: ({ source }) => link("source", source) },
    { title: "Left alone until", cell: ({ expires_at }) => when(expires_at) },
    { title: "Actions", kind: "tools", cell: ({ source }) => blockButton(source) },
  ]));
}
