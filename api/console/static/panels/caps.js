// The backend's caps.
import { change } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { CAPACITY } from "../lib/health.js";
import { ask } from "../ui/dialog.js";
import { numberField } from "../ui/fields.js";
import { badge, button, facts } from "../ui/parts.js";

/** @import { Cap, Capacity } from "../lib/types.js" */

/** @type {{cap: Cap, title: string, load: keyof Capacity["load"], min: number}[]} */
const CAPS = [
  { cap: "max_transactions", title: "Transactions at once", load: "transactions", min: 1 },
  { cap: "max_requests_per_second", title: "Requests a second", load: "requests_per_second", min: 0 },
];

/** @param {number} value */
const shown = (value) => (value > 0 ? number(value) : "no cap");

/** @param {Capacity} capacity */
export function caps(capacity) {
  return CAPS.map(({ cap, title, load, min }) => {
    const current = capacity[cap];
    const usual = capacity.defaults[cap];
    const about = title.toLowerCase();

    /** @param {number | null} value */
    const save = async (value) => `${title}: ${shown((await change("PUT", CAPACITY, { [cap]: value }))[cap])}.`;
    const edit = () => ask({
      title,
      text: `The cap applies at once, on every backend.${min === 0 ? " 0 is no cap." : ""} The default is ${shown(usual)}.`,
      fields: [numberField("Cap", { name: "cap", min, required: true, value: current })],
      verb: "Save",
      preview: (answers) => (answers.cap === "" || Number(answers.cap) === current ? "" : `From ${shown(current)} to ${shown(Number(answers.cap))}.`),
      act: (answers) => save(Number(answers.cap)),
    });
    const reset = () => ask({ title: `Reset ${about}?`, text: `It goes from ${shown(current)} to the default, ${shown(usual)}.`, verb: "Reset", act: () => save(null) });

    return h("div", { class: "lane", "data-key": cap },
      h("header", {},
        h("h3", {}, title, " ", capacity.at_cap === cap && badge("At cap", "bad")),
        h("div", { class: "tools" }, current !== usual && button("Reset", reset, { about }), button("Change", edit, { about }))),
      facts({ Now: capacity.database_down ? "–" : number(capacity.load[load]), Cap: shown(current), Default: shown(usual) }));
  });
}
