-- +goose Up

-- Times are Unix microseconds and prices ten-thousandths. An unset field is 0 or ''.
-- Keys are COLLATE "C": compared as bytes, which is fast and the same on SQLite.

-- Free space on each page lets the many stock updates leave the index alone.
CREATE TABLE cartq_products (
  sku            text COLLATE "C" PRIMARY KEY,
  name           text NOT NULL,
  unit_price     bigint NOT NULL,
  per_user_limit bigint NOT NULL,
  limit_group    text NOT NULL,
  hold_seconds   bigint NOT NULL,
  sale_starts_at bigint NOT NULL,
  sale_ends_at   bigint NOT NULL,
  on_hand        bigint NOT NULL,
  held           bigint NOT NULL,
  locked         bigint NOT NULL,
  paid           bigint NOT NULL
) WITH (fillfactor = 85);

CREATE TABLE cartq_carts (
  user_id text COLLATE "C" PRIMARY KEY,
  version bigint NOT NULL,
  due_at  bigint NOT NULL,
  lines   text NOT NULL
);
CREATE INDEX cartq_carts_due ON cartq_carts (due_at);

-- The time leads the key, so that new outcomes share pages and old ones are
-- trimmed as a range. Every delivery of a request carries the same time.
CREATE TABLE cartq_outcomes (
  accepted_at bigint NOT NULL,
  nonce       bigint NOT NULL,
  request_id  text COLLATE "C" NOT NULL,
  reason      text NOT NULL,
  sku         text NOT NULL,
  may_return  boolean NOT NULL,
  PRIMARY KEY (accepted_at, nonce, request_id)
);

CREATE TABLE cartq_events (
  id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at         bigint NOT NULL,
  quantity   bigint NOT NULL,
  delta      bigint NOT NULL,
  type       text NOT NULL,
  sku        text NOT NULL,
  user_id    text COLLATE "C" NOT NULL,
  order_id   text NOT NULL,
  request_id text NOT NULL,
  reason     text NOT NULL
);
CREATE INDEX cartq_events_user ON cartq_events (user_id, id) WHERE user_id <> '';
CREATE INDEX cartq_events_refunds ON cartq_events (id) WHERE type = 'payment_refused';

CREATE TABLE cartq_events_trimmed (through bigint NOT NULL);
INSERT INTO cartq_events_trimmed VALUES (0);

CREATE TABLE cartq_orders (
  id              text COLLATE "C" PRIMARY KEY,
  user_id         text COLLATE "C" NOT NULL,
  status          text NOT NULL,
  reference       text COLLATE "C" NOT NULL,
  pay_by          bigint NOT NULL,
  total           text NOT NULL,
  created_at      bigint NOT NULL,
  updated_at      bigint NOT NULL,
  items           text NOT NULL,
  history         text NOT NULL,
  refused_payments text NOT NULL
);
CREATE INDEX cartq_orders_user ON cartq_orders (user_id, created_at, id);
CREATE INDEX cartq_orders_updated ON cartq_orders (updated_at, id);
CREATE INDEX cartq_orders_status ON cartq_orders (status, updated_at, id);
CREATE INDEX cartq_orders_reference ON cartq_orders (reference, updated_at, id) WHERE reference <> '';
CREATE INDEX cartq_orders_due ON cartq_orders (pay_by) WHERE status = 'created';

-- Units in orders that are not cancelled: what per-user limits count.
CREATE TABLE cartq_purchases (
  user_id  text COLLATE "C" NOT NULL,
  sku      text COLLATE "C" NOT NULL,
  quantity bigint NOT NULL,
  PRIMARY KEY (user_id, sku)
);

-- Answers to calls that had an idempotency key.
CREATE TABLE cartq_calls (
  id          text COLLATE "C" PRIMARY KEY,
  fingerprint bigint NOT NULL,
  at          bigint NOT NULL,
  answer      bytea NOT NULL
);
CREATE INDEX cartq_calls_at ON cartq_calls (at);

CREATE TABLE IF NOT EXISTS cartq_board (
  kind       text NOT NULL,
  name       text NOT NULL,
  body       bytea NOT NULL,
  expires_at bigint NOT NULL,
  PRIMARY KEY (kind, name)
);
