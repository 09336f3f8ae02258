// The dialogs that make, change and end a draw.
import { change, get, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { cleaned, counted, withZone } from "../lib/format.js";
import { allow } from "../lib/problem.js";
import { address } from "../lib/route.js";
import { ask } from "../ui/dialog.js";
import { field, numberField } from "../ui/fields.js";
import { instant, local, timeField } from "./edit.js";

/** @import { Draw } from "../lib/types.js" */
/** @import { Answers } from "../ui/dialog.js" */

/** @type {Record<string, (text: string) => unknown>} How each answer becomes a value of the API. */
const VALUES = {
  skus: (text) => text.split("\n").map(cleaned).filter(Boolean),
  opens_at: instant, draws_at: instant, ends_at: instant, hold_seconds: Number, entries_per_source: Number,
};

/**
 * A draw's settings as the form shows them.
 * @param {Partial<Draw>} draw
 * @returns {Answers}
 */
function shown({ skus = [], opens_at, draws_at, ends_at, hold_seconds, entries_per_source }) {
  return {
    skus: skus.join("\n"), opens_at: local(opens_at), draws_at: local(draws_at), ends_at: local(ends_at),
    hold_seconds: String(hold_seconds ?? ""), entries_per_source: String(entries_per_source ?? ""),
  };
}

/**
 * What was not edited is sent as it was, as the form drops a time's seconds.
 * @param {Partial<Draw>} draw
 * @param {Answers} answers
 */
function settings(draw, answers) {
  const before = shown(draw);
  return Object.fromEntries(Object.entries(VALUES).map(([name, value]) => {
    const text = answers[name] ?? before[name];
    return [name, text === before[name] ? draw[/** @type {keyof Draw} */ (name)] : text ? value(text) : undefined];
  }));
}

/**
 * @param {Partial<Draw>} draw
 * @param {boolean} fixed Whether all that decides the order can no longer change.
 */
function fields(draw, fixed) {
  const before = shown(draw);
  return [
    !fixed && h("label", {}, "SKUs, one on each line", h("textarea", { name: "skus", rows: 3, required: true, spellcheck: "false" }, before.skus)),
    !fixed && timeField("Opens", "opens_at", before.opens_at),
    !fixed && timeField("Drawn at", "draws_at", before.draws_at),
    timeField("Ends, optional", "ends_at", before.ends_at),
    h("div", { class: "fields" },
      numberField("Hold, in seconds", { name: "hold_seconds", value: before.hold_seconds, min: 1, placeholder: "The product’s" }),
      !fixed && numberField("Entries per source", { name: "entries_per_source", value: before.entries_per_source, min: 1, placeholder: "3" })),
  ];
}

/** @param {Answers} answers */
function preview({ opens_at, draws_at }) {
  if (!draws_at) return "";
  return opens_at === draws_at ? "A plain waiting list, served in the order of arrival." : `It is drawn ${withZone(draws_at)}.`;
}

/** @param {Answers} answers */
async function doubt({ opens_at, draws_at }) {
  return opens_at !== draws_at && Date.parse(draws_at) <= Date.now() ? "That time has passed, so it would be drawn at once, with no entries." : undefined;
}

export function newDraw() {
  const blank = { opens_at: new Date(Date.now() - Date.now() % 60_000).toISOString() };
  ask({
    title: "New draw",
    text: "From now on only the draw can take these products. Once it has an entry, only its end and its hold can change.",
    fields: [field("ID", { name: "id", required: true }), ...fields(blank, false)],
    verb: "Make the draw", preview,
    async doubt(answers) {
      const taken = await get(path`/v1/draws/${answers.id}`).catch(allow("not_found"));
      return taken ? "There is a draw with this ID, and these settings would replace its own." : doubt(answers);
    },
    async act(answers) {
      await change("PUT", path`/v1/admin/draws/${answers.id}`, settings(blank, answers));
      location.hash = address("draws", { id: answers.id });
      return `Made the draw ${answers.id}.`;
    },
  });
}

/** @param {Draw} draw */
export function editDraw(draw) {
  const fixed = draw.entries > 0 || draw.seed !== undefined;
  ask({
    title: `Edit ${draw.id}`,
    text: fixed ? "It has entries or is drawn, so nothing that decides its order can change." : "Its seed stays the same.",
    fields: fields(draw, fixed), verb: "Save", preview, doubt,
    act: (answers) => change("PUT", path`/v1/admin/draws/${draw.id}`, settings(draw, answers)).then(() => `Saved ${draw.id}.`),
  });
}

/** @param {Draw} draw */
export function endDraw({ id, seed, skus }) {
  const verb = seed ? "End" : "Call off";
  ask({
    title: `${verb} ${id}?`,
    text: `${seed ? "Everyone still waiting loses, and winners keep their holds" : "Every entry loses"}. ${counted(skus.length, "product")} will be on ordinary sale at once. This cannot be undone.`,
    verb, danger: true,
    async act() {
      const { state } = await change("DELETE", path`/v1/admin/draws/${id}`);
      return state === "ended" ? `${id} has ended.` : `${id} is being drawn, and ends when that is done.`;
    },
  });
}
