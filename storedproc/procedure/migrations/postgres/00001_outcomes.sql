-- +goose Up
CREATE TABLE cartq_procedure_outcomes (
    id          text COLLATE "C" NOT NULL,
    nonce       bigint  NOT NULL,
    accepted_at bigint  NOT NULL, -- Unix milliseconds
    reason      text    NOT NULL, -- empty for a success
    sku         text    NOT NULL DEFAULT '',
    may_return  boolean NOT NULL DEFAULT false,
    PRIMARY KEY (id, nonce)
);
CREATE INDEX cartq_procedure_outcomes_age ON cartq_procedure_outcomes (accepted_at);

-- cartq's own inventory makes the same table.
CREATE TABLE IF NOT EXISTS cartq_board (
    kind       text   NOT NULL,
    name       text   NOT NULL,
    body       bytea  NOT NULL,
    expires_at bigint NOT NULL,
    PRIMARY KEY (kind, name)
);
