-- +goose Up

CREATE TABLE cartq_draws (id text COLLATE "C" PRIMARY KEY, record text NOT NULL);

-- user_id is empty in an entry that its user has replaced.
CREATE TABLE cartq_entries (
  number  bigint NOT NULL,
  draw_id text COLLATE "C" NOT NULL,
  user_id text COLLATE "C" NOT NULL,
  record  text NOT NULL,
  PRIMARY KEY (draw_id, number)
);
CREATE INDEX cartq_entries_user ON cartq_entries (user_id);

-- A draw's order: see rules.Page.
CREATE TABLE cartq_draw_pages (
  page    bigint NOT NULL,
  draw_id text COLLATE "C" NOT NULL,
  record  text NOT NULL,
  PRIMARY KEY (draw_id, page)
);
-- Compressing a page takes longer than writing it.
ALTER TABLE cartq_draw_pages ALTER record SET STORAGE EXTERNAL;

ALTER TABLE cartq_outcomes ADD draw_id text NOT NULL DEFAULT '';
ALTER TABLE cartq_events ADD draw_id text NOT NULL DEFAULT '';
