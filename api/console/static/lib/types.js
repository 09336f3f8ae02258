// The parts of the API's answers that the console reads. openapi.yaml has the rest.

/**
 * @template T
 * @typedef {{items: T[], next?: string}} Page
 */

/**
 * @typedef {"succeeded" | "rejected" | "door" | "timed_out" | "rate_limited" | "blocked" | "overloaded"} Outcome
 * @typedef {Record<Outcome | "accepted" | "p50_ms" | "p99_ms", number> & {at: string}} Second
 * @typedef {{lane: string, backlog: number, wait_ms: number, decided_per_second: number}} Lane
 * @typedef {{api_instances: number, worker_instances: number, counted_since: string, lanes: Lane[], seconds: Second[],
 *   latency: {p50_ms: number, p99_ms: number}}} Live
 * @typedef {"max_transactions" | "max_requests_per_second"} Cap
 * @typedef {Record<Cap, number> & {defaults: Record<Cap, number>, at_cap?: Cap, database_down?: boolean, paused_lanes: string[],
 *   instances: number, load: {transactions: number, requests_per_second: number}}} Capacity
 *
 * @typedef {Record<"on_hand" | "available" | "held" | "locked" | "paid" | "shortfall", number> & {locations?: Record<string, number>}} Stock
 * @typedef {{sku: string, name: string, unit_price: string, stock: Stock, per_user_limit?: number, limit_group?: string,
 *   hold_seconds?: number, sale_starts_at?: string, sale_ends_at?: string, withdrawn?: boolean, draw_id?: string, draw_only?: boolean}} Product
 * @typedef {{sku: string, by: string, requests_per_minute: number}} HotProduct
 * @typedef {{sku: string, hot: boolean, requests_per_minute: number}} TopProduct
 * @typedef {{field: string, from: string, to: string, location?: string}} Change
 * @typedef {{rows: number, created: number, updated: number, unchanged: number, skipped?: number, invalid?: number, dry_run: boolean,
 *   layout?: string, warnings?: string[], ignored_columns?: string[], changes?: (Change & {sku: string})[], changes_omitted?: number}} ImportResult
 *
 * @typedef {{id: string, skus: string[], opens_at: string, draws_at: string, ends_at?: string, hold_seconds?: number,
 *   entries_per_source: number, state: string, entries: number, seed_hash: string, seed?: string}} Draw
 * @typedef {{user_id: string, skus: string[], status: string, sku?: string, position?: number, source: string,
 *   entered_at: string, late?: boolean}} Entry
 * @typedef {{skus: {sku: string, first_choice: number, any_choice: number, won: number, waiting: number}[],
 *   sources: {source: string, entries: number, won: number, disqualified?: boolean}[], source_count: number}} DrawSummary
 *
 * @typedef {{source: string, requests_per_minute: number, suspected_bot: boolean, blocked: boolean}} Source
 * @typedef {{source: string, by: string, since: string, expires_at?: string, reason?: string}} Block
 * @typedef {{enabled: boolean, duration?: string}} AutoBlock
 * @typedef {{source: string, expires_at: string}} Exemption
 *
 * @typedef {{id: string, status: string, lane: string, reason?: string, sku?: string, user_id: string, source: string,
 *   accepted_at: string, timed_out_at?: string}} CartRequest
 * @typedef {{sku: string, name: string, quantity: number, unit_price: string}} Line
 * @typedef {{total: string, items: (Line & {expires_at: string})[]}} Cart
 * @typedef {Line & Record<"cancelled" | "shipped" | "returned", number>} OrderLine
 * @typedef {{kind: string, items?: {sku: string, quantity: number}[], for_sku?: string, location?: string, restock?: boolean,
 *   pay_by?: string, reference?: string}} OrderChange
 * @typedef {{id: string, user_id: string, status: string, reference?: string, total: string, pay_by: string,
 *   currency?: string, updated_at: string, items: OrderLine[],
 *   history: {status: string, at: string, details?: string, change?: OrderChange}[]}} Order
 * @typedef {{id: number, at: string, type: string, delta: number, quantity?: number, sku?: string, user_id?: string,
 *   order_id?: string, request_id?: string, reason?: string, changes?: Change[]}} LogEvent
 * @typedef {{id: string, kind: string, lane: string, shard: string, request_id?: string, cause: string,
 *   parked_at: string, replayed_at?: string, size_bytes: number, preview: string}} Parked
 * @typedef {{id: string, origin: string, state: "ok" | "failing" | "stopped", lag_seconds: number, delivered_at?: string,
 *   last_error?: string, last_error_at?: string}} Webhook
 */

export {};
