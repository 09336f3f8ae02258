-- +goose Up

-- Many outcomes share a row: see outcomes.go. Those so far keep their rows' IDs, which the key index has.
ALTER TABLE cartq_outcomes RENAME TO old_outcomes;
CREATE TABLE cartq_outcomes (id INTEGER PRIMARY KEY, accepted_at INTEGER NOT NULL, request_ids TEXT NOT NULL, outcomes TEXT NOT NULL) STRICT;
INSERT INTO cartq_outcomes SELECT id, accepted_at, request_id, format(replace('%d %d %d %d %d %d %s %s %s %s %s %s', ' ', char(9)),
  nonce, fingerprint, accepted_at, deadline - accepted_at, line_revision, may_return, user_id, source, lane, reason, sku, draw_id)
FROM old_outcomes;
DROP TABLE old_outcomes;

-- So do a transaction's entries in the journal. Each is a line: the SKU, a tab and the record.
UPDATE cartq_stock_journal SET record = sku || char(9) || record || char(10);
ALTER TABLE cartq_stock_journal DROP sku;
ALTER TABLE cartq_stock_journal RENAME record TO entries;
