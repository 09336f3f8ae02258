-- +goose Up

-- The next migration is sqlstore.FillSearch, in Go. It fills these tables.

CREATE TABLE cartq_product_search (sku TEXT PRIMARY KEY, folded TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- `payment` is a digest of its details.
CREATE TABLE cartq_payments (
  order_id TEXT NOT NULL,
  payment  INTEGER NOT NULL,
  PRIMARY KEY (order_id, payment)
) STRICT, WITHOUT ROWID;
