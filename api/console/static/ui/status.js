// The line at the top of every page that says what is wrong.
import { find } from "../lib/dom.js";

/** Silence brings no event, so the line is also redrawn by the clock. */
const REDRAW_MS = 250;

/**
 * @param {import("../lib/health.js").Health} health
 * @param {AbortSignal} signal
 */
export function showStatus(health, signal) {
  const line = find("#status");
  function draw() {
    const troubles = health.troubles();
    const known = health.live.data && health.capacity.data;
    const text = troubles.map((trouble) => trouble.text).join(" ") || (known ? "All is well." : "Checking…");
    if (line.textContent !== text) line.textContent = text; // or a screen reader would repeat it
    line.className = troubles.some(({ tone }) => tone === "bad") ? "bad" : troubles[0]?.tone ?? (known ? "good" : "");
    find("#view").classList.toggle("out-of-date", health.serverIsSilent);
  }
  health.live.subscribe(draw);
  health.capacity.subscribe(draw);
  const timer = setInterval(draw, REDRAW_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  draw();
}
