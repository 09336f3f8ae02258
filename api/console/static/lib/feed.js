import { events } from "./api.js";
import { hasCode } from "./problem.js";

/**
 * Data that keeps itself fresh: on a timer while the tab is in view, and after
 * every change that the operator makes.
 * @template T
 */
export class Feed {
  /** @type {T | undefined} The latest data, which stays through an error. */
  data;
  /** @type {unknown} */
  error;
  /** @type {Date | undefined} When the oldest load that has brought no data began. */
  waitingSince;

  #loaded = new EventTarget();
  #turn = 0;
  #timer = 0;
  #signal;
  #everyMs;
  #load;

  /**
   * @param {AbortSignal} signal Ends the feed.
   * @param {number} everyMs
   * @param {() => Promise<T>} load
   */
  constructor(signal, everyMs, load) {
    this.#signal = signal;
    this.#everyMs = everyMs;
    this.#load = load;
    events.addEventListener("changed", this.refresh, { signal });
    document.addEventListener("visibilitychange", this.refresh, { signal });
    queueMicrotask(this.refresh);
  }

  /**
   * Calls listener after every load.
   * @param {() => void} listener
   * @param {AbortSignal} [signal] For a listener that ends before the feed does.
   */
  subscribe(listener, signal) {
    this.#loaded.addEventListener("load", listener, { signal });
  }

  refresh = async () => {
    clearTimeout(this.#timer);
    if (this.#signal.aborted || document.hidden) return;
    const turn = ++this.#turn;
    this.waitingSince ??= new Date();
    const latest = await this.#load().then((data) => ({ data, error: undefined, waitingSince: undefined }), (error) => ({ error }));
    if (turn !== this.#turn) return; // a newer answer is on its way
    Object.assign(this, latest);
    if (!hasCode(this.error, "not_implemented")) this.#timer = window.setTimeout(this.refresh, this.#everyMs);
    this.#loaded.dispatchEvent(new Event("load"));
  };
}
