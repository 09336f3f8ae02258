-- +goose Up

-- The JSON list of the fields that an event changed, or empty.
ALTER TABLE cartq_events ADD COLUMN changes TEXT NOT NULL DEFAULT '';
