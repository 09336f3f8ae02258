-- +goose Up

-- Calls' IDs are random, so they get a key index.
ALTER TABLE cartq_calls RENAME TO old_calls;
CREATE TABLE cartq_calls (
  id          INTEGER PRIMARY KEY,
  call_id     TEXT NOT NULL,
  fingerprint INTEGER NOT NULL,
  at          INTEGER NOT NULL,
  answer      TEXT NOT NULL
) STRICT;
CREATE TABLE cartq_calls_keys (hash INTEGER, row INTEGER, PRIMARY KEY (hash, row)) STRICT, WITHOUT ROWID;
INSERT INTO cartq_calls SELECT NULL, id, fingerprint, at, CAST(answer AS TEXT) FROM old_calls ORDER BY at;
DROP TABLE old_calls;
