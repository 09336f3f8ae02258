import { LONG_TIMEOUT_MS, open } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { describe } from "../lib/problem.js";
import { button } from "./parts.js";
import { toast } from "./toast.js";

/** The browser has taken over the file by then. */
const KEPT_MS = 60_000;

/**
 * A button that saves an export. A plain link would not do: it cannot send the
 * console's header, and would save an error or half a file as if it were whole.
 * @param {string} name
 * @param {() => string} route
 */
export function downloadButton(name, route) {
  const control = button("Download CSV", async () => {
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true";
    try {
      const href = URL.createObjectURL(await (await open(route(), { timeoutMs: LONG_TIMEOUT_MS })).blob());
      h("a", { href, download: `${name}.csv` }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
    } catch (error) {
      toast(`Nothing was downloaded. ${describe(error)}`, "bad");
    }
    control.ariaDisabled = null;
  }, { about: `of the ${name}` });
  return control;
}
