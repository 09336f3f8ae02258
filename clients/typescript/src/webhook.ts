import { Webhook } from "standardwebhooks";
import type { Schemas } from "./types.js";

/**
 * Returns the events of a webhook's POST. It throws unless the secret signed this body in the last five minutes.
 * Pass the body as it arrived, and not one that was parsed and written again.
 */
export function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): Schemas["Event"][] {
  const plain = headers instanceof Headers ? Object.fromEntries(headers) : headers;
  return (new Webhook(secret).verify(body, plain as Record<string, string>) as Schemas["WebhookBatch"]).data;
}
