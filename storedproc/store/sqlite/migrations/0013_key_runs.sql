-- +goose Up

-- A key index makes its own table, and fills it from the rows.
DROP TABLE cartq_carts_keys;
DROP TABLE cartq_outcomes_keys;
DROP TABLE cartq_events_keys;
DROP TABLE cartq_entries_keys;
DROP TABLE cartq_calls_keys;
