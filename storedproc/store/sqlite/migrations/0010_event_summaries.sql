-- +goose Up

-- For the events with after_id < id <= through_id: the CRC-32 of each SKU and order ID in them.
CREATE TABLE cartq_event_summaries (through_id INTEGER PRIMARY KEY, after_id INTEGER NOT NULL, hashes BLOB NOT NULL) STRICT;
