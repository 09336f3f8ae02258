-- +goose Up

-- One row, with the JSON of store.Webhooks. It is beside the events, so a backup has both as of one moment.
CREATE TABLE cartq_webhooks (id integer PRIMARY KEY, record text NOT NULL);
INSERT INTO cartq_webhooks VALUES (1, '{}');
