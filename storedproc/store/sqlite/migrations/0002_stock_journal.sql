-- +goose Up

-- A SKU's last entry here is its stock, whatever its row in cartq_products says.
CREATE TABLE cartq_stock_journal (
  id      INTEGER PRIMARY KEY,
  sku     TEXT NOT NULL,
  on_hand INTEGER NOT NULL,
  held    INTEGER NOT NULL,
  locked  INTEGER NOT NULL,
  paid    INTEGER NOT NULL
) STRICT;
