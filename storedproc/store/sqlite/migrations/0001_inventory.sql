-- +goose Up

-- Times are Unix microseconds and prices ten-thousandths. An unset field is 0 or ''.
-- A table NAME_keys is the key index of NAME; see sqlite.Table.

CREATE TABLE cartq_products (
  sku            TEXT PRIMARY KEY,
  name           TEXT NOT NULL,
  unit_price     INTEGER NOT NULL,
  per_user_limit INTEGER NOT NULL,
  limit_group    TEXT NOT NULL,
  hold_seconds   INTEGER NOT NULL,
  sale_starts_at INTEGER NOT NULL,
  sale_ends_at   INTEGER NOT NULL,
  on_hand        INTEGER NOT NULL,
  held           INTEGER NOT NULL,
  locked         INTEGER NOT NULL,
  paid           INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE cartq_carts (
  id      INTEGER PRIMARY KEY,
  user_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  due_at  INTEGER NOT NULL,
  lines   TEXT NOT NULL
) STRICT;
CREATE INDEX cartq_carts_due ON cartq_carts (due_at);
CREATE TABLE cartq_carts_keys (hash INTEGER, row INTEGER, PRIMARY KEY (hash, row)) STRICT, WITHOUT ROWID;

-- An outcome doubles as its request's final ticket.
CREATE TABLE cartq_outcomes (
  id            INTEGER PRIMARY KEY,
  request_id    TEXT NOT NULL,
  nonce         INTEGER NOT NULL,
  accepted_at   INTEGER NOT NULL,
  reason        TEXT NOT NULL,
  sku           TEXT NOT NULL,
  may_return    INTEGER NOT NULL,
  fingerprint   INTEGER NOT NULL,
  user_id       TEXT NOT NULL,
  source        TEXT NOT NULL,
  lane          TEXT NOT NULL,
  deadline      INTEGER NOT NULL,
  line_revision INTEGER NOT NULL
) STRICT;
CREATE TABLE cartq_outcomes_keys (hash INTEGER, row INTEGER, PRIMARY KEY (hash, row)) STRICT, WITHOUT ROWID;

CREATE TABLE cartq_events (
  id         INTEGER PRIMARY KEY,
  at         INTEGER NOT NULL,
  type       TEXT NOT NULL,
  sku        TEXT NOT NULL,
  user_id    TEXT NOT NULL,
  order_id   TEXT NOT NULL,
  request_id TEXT NOT NULL,
  quantity   INTEGER NOT NULL,
  delta      INTEGER NOT NULL,
  reason     TEXT NOT NULL
) STRICT;
CREATE INDEX cartq_events_refunds ON cartq_events (id) WHERE type = 'payment_refused';
CREATE TABLE cartq_events_keys (hash INTEGER, row INTEGER, PRIMARY KEY (hash, row)) STRICT, WITHOUT ROWID;

CREATE TABLE cartq_events_trimmed (through INTEGER NOT NULL) STRICT;
INSERT INTO cartq_events_trimmed VALUES (0);

CREATE TABLE cartq_orders (
  id              TEXT PRIMARY KEY,
  user_id         TEXT NOT NULL,
  status          TEXT NOT NULL,
  reference       TEXT NOT NULL,
  pay_by          INTEGER NOT NULL,
  total           TEXT NOT NULL,
  created_at      INTEGER NOT NULL,
  updated_at      INTEGER NOT NULL,
  items           TEXT NOT NULL,
  history         TEXT NOT NULL,
  refused_payments TEXT NOT NULL
) STRICT;
CREATE INDEX cartq_orders_user ON cartq_orders (user_id, created_at, id);
CREATE INDEX cartq_orders_updated ON cartq_orders (updated_at, id);
CREATE INDEX cartq_orders_status ON cartq_orders (status, updated_at, id);
CREATE INDEX cartq_orders_reference ON cartq_orders (reference, updated_at, id) WHERE reference <> '';
CREATE INDEX cartq_orders_due ON cartq_orders (status, pay_by) WHERE status = 'created';

-- Units in orders that are not cancelled: what per-user limits count.
CREATE TABLE cartq_purchases (
  user_id  TEXT NOT NULL,
  sku      TEXT NOT NULL,
  quantity INTEGER NOT NULL,
  PRIMARY KEY (user_id, sku)
) STRICT, WITHOUT ROWID;

-- Answers to calls that had an idempotency key.
CREATE TABLE cartq_calls (
  id          TEXT PRIMARY KEY,
  fingerprint INTEGER NOT NULL,
  at          INTEGER NOT NULL,
  answer      BLOB NOT NULL
) STRICT;
CREATE INDEX cartq_calls_at ON cartq_calls (at);
