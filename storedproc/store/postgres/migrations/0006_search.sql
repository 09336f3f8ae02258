-- +goose Up

-- The next migration is sqlstore.FillSearch, in Go. It fills these tables.

CREATE TABLE cartq_product_search (
  sku    text COLLATE "C" PRIMARY KEY,
  folded text COLLATE "C" NOT NULL
);

-- `payment` is a digest of its details.
CREATE TABLE cartq_payments (
  order_id text COLLATE "C" NOT NULL,
  payment  bigint NOT NULL,
  PRIMARY KEY (order_id, payment)
);
