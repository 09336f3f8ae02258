export { Cartq } from "./client.js";
export { Problem, Undecided } from "./errors.js";
export type { Config } from "./http.js";
export type { CallOptions } from "./retry.js";
export type { Answer, Basket, FinalRequest, Input, Route, Schemas } from "./types.js";
export { verifyWebhook } from "./webhook.js";
