-- +goose Up
-- The driver sends text as nvarchar, and a key of another type would be scanned.
CREATE TABLE cartq_procedure_outcomes (
    id          nvarchar(32) COLLATE Latin1_General_100_BIN2 NOT NULL,
    nonce       bigint        NOT NULL,
    accepted_at bigint        NOT NULL, -- Unix milliseconds
    reason      nvarchar(32)  NOT NULL, -- empty for a success
    sku         nvarchar(128) NOT NULL DEFAULT '',
    may_return  bit           NOT NULL DEFAULT 0,
    PRIMARY KEY (id, nonce) WITH (IGNORE_DUP_KEY = ON)
);
CREATE INDEX cartq_procedure_outcomes_age ON cartq_procedure_outcomes (accepted_at);

-- SQL Server ignores trailing spaces when it compares, so the length is part of the key.
CREATE TABLE cartq_board (
    kind        nvarchar(50)  COLLATE Latin1_General_100_BIN2 NOT NULL,
    name        nvarchar(390) COLLATE Latin1_General_100_BIN2 NOT NULL,
    name_length AS DATALENGTH(name) PERSISTED NOT NULL,
    body        varbinary(max) NOT NULL,
    expires_at  bigint         NOT NULL,
    PRIMARY KEY (kind, name, name_length)
);
