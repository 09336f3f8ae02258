import { setMaxListeners } from "node:events";

/** Calls listener when signal aborts, until the returned function is called. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (signal) setMaxListeners(0, signal); // many calls may share one, which is no leak
  signal?.addEventListener("abort", listener);
  return () => signal?.removeEventListener("abort", listener);
}

/** Runs work with a signal that aborts with parent, or after a time. */
export async function within<T>(ms: number, parent: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(new DOMException(`no answer in ${ms} ms`, "TimeoutError")), ms);
  const stop = onAbort(parent, () => controller.abort(parent?.reason));
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    stop();
  }
}

/** Settles as promise does, unless signal aborts first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    promise.then(resolve, reject).finally(onAbort(signal, () => reject(signal.reason)));
  });
}

/** Waits, unless signal aborts first. */
export function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  let timer: NodeJS.Timeout;
  const slept = new Promise<void>((resolve) => (timer = setTimeout(resolve, Math.max(0, ms))));
  return unlessAborted(slept, signal).finally(() => clearTimeout(timer));
}
