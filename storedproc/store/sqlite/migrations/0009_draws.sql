-- +goose Up

CREATE TABLE cartq_draws (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;

-- user_id is empty in an entry that its user has replaced.
CREATE TABLE cartq_entries (
  id      INTEGER PRIMARY KEY,
  draw_id TEXT NOT NULL,
  number  INTEGER NOT NULL,
  user_id TEXT NOT NULL,
  record  TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX cartq_entries_number ON cartq_entries (draw_id, number);
CREATE TABLE cartq_entries_keys (hash INTEGER, row INTEGER, PRIMARY KEY (hash, row)) STRICT, WITHOUT ROWID;

-- A draw's order: see rules.Page.
CREATE TABLE cartq_draw_pages (
  draw_id TEXT NOT NULL,
  page    INTEGER NOT NULL,
  record  TEXT NOT NULL,
  PRIMARY KEY (draw_id, page)
) STRICT;

ALTER TABLE cartq_outcomes ADD draw_id TEXT NOT NULL DEFAULT '';
ALTER TABLE cartq_events ADD draw_id TEXT NOT NULL DEFAULT '';
