-- +goose Up

-- A key index makes its own table, and fills it from the rows: see keyindex/README.md.
ALTER TABLE cartq_tables DROP indexed_through;

-- A bucket's keys of the rows up to `through` are on disk.
CREATE TABLE cartq_flushes (name TEXT, bucket INTEGER, through INTEGER NOT NULL, PRIMARY KEY (name, bucket)) STRICT, WITHOUT ROWID;
