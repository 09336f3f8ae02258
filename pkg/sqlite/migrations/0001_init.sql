-- +goose Up

-- One row per Table: how far its key index and its trimming have come.
CREATE TABLE cartq_tables (
  name            TEXT PRIMARY KEY,
  indexed_through INTEGER NOT NULL DEFAULT 0,
  trimmed_through INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- Tickets that a client was told, and that no stored outcome already proves.
CREATE TABLE cartq_requests (
  id          INTEGER PRIMARY KEY,
  request_id  TEXT NOT NULL,
  accepted_at INTEGER NOT NULL, -- Unix microseconds
  pending     INTEGER NOT NULL,
  ticket      TEXT NOT NULL     -- JSON, with the basket while pending
) STRICT;
CREATE INDEX cartq_requests_pending ON cartq_requests (accepted_at) WHERE pending;
CREATE TABLE cartq_requests_keys (hash INTEGER, row INTEGER, PRIMARY KEY (hash, row)) STRICT, WITHOUT ROWID;

CREATE TABLE cartq_board (
  kind       TEXT NOT NULL,
  name       TEXT NOT NULL,
  body       BLOB,
  expires_at INTEGER NOT NULL, -- Unix milliseconds; 0 is never
  PRIMARY KEY (kind, name)
) STRICT;
