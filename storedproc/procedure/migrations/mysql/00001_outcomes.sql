-- +goose Up
-- DDL is not transactional here, so each statement can be repeated. Text is
-- binary, as the collations fold case or ignore trailing spaces.
CREATE TABLE IF NOT EXISTS cartq_procedure_outcomes (
    id          varbinary(32)  NOT NULL,
    nonce       bigint         NOT NULL,
    accepted_at bigint         NOT NULL, -- Unix milliseconds
    reason      varbinary(32)  NOT NULL, -- empty for a success
    sku         varbinary(128) NOT NULL DEFAULT '',
    may_return  boolean        NOT NULL DEFAULT false,
    PRIMARY KEY (id, nonce),
    INDEX (accepted_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS cartq_board (
    kind       varbinary(50)  NOT NULL,
    name       varbinary(400) NOT NULL,
    body       mediumblob     NOT NULL,
    expires_at bigint         NOT NULL,
    PRIMARY KEY (kind, name)
) ENGINE = InnoDB;
