// Everything here is derived from schema.ts, which the build makes from api/openapi.yaml.
import type { components, paths } from "./schema.js";

/** The API's objects by name, as in `Schemas["Order"]`. */
export type Schemas = components["schemas"];

export type Basket = Schemas["NewCartRequest"];
export type CartRequest = Schemas["CartRequest"];
export type FinalRequest = CartRequest & { status: "succeeded" | "rejected" | "timed_out" };

type Method = "get" | "post" | "put" | "patch" | "delete";

/** A method and a path, such as `"GET /v1/carts/{user_id}"`. */
export type Route = {
  [P in keyof paths]: { [M in Method]: paths[P][M] extends { responses: unknown } ? `${Uppercase<M>} ${P}` : never }[Method];
}[keyof paths];

type Operation<R> = R extends `${infer M} ${infer P extends keyof paths}` ? paths[P][Lowercase<M> & Method] : never;

type Body<Content> = Content extends { "application/json": infer Json } ? Json : string | Uint8Array;

/** What a route takes: `path`, `query` and `body`, each required only if the route needs it. */
export type Input<R extends Route, O = Operation<R>> = (O extends { parameters: infer P } ? Omit<P, "header" | "cookie"> : never) &
  (O extends { requestBody: { content: infer C } } ? { body: Body<C> }
  : O extends { requestBody?: never } ? { body?: never }
  : O extends { requestBody?: { content: infer C } } ? { body?: Body<C> }
  : never);

type Content<Response> =
  Response extends { content: { "application/json": infer Json } } ? Json
  : Response extends { content: object } ? string
  : undefined;

/** What a route answers when it succeeds. A CSV file is a string. */
export type Answer<R extends Route> =
  Operation<R> extends { responses: infer All } ? Content<All[keyof All & (200 | 201 | 202 | 204)]> : never;
