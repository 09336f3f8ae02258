-- +goose Up

-- A product, cart or order becomes one record: the JSON of its struct. The other columns
-- are those that an index needs.

UPDATE cartq_products SET (on_hand, held, locked, paid) = (last.on_hand, last.held, last.locked, last.paid)
FROM (SELECT max(id), sku, on_hand, held, locked, paid FROM cartq_stock_journal GROUP BY sku) AS last
WHERE cartq_products.sku = last.sku;

-- A SKU's last entry here is its record, whatever its row in cartq_products says.
DROP TABLE cartq_stock_journal;
CREATE TABLE cartq_stock_journal (id INTEGER PRIMARY KEY, sku TEXT NOT NULL, record TEXT NOT NULL) STRICT;

ALTER TABLE cartq_products RENAME TO old_products;
CREATE TABLE cartq_products (sku TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT, WITHOUT ROWID;
-- json_patch leaves out the fields that are NULL.
INSERT INTO cartq_products SELECT sku, json_patch('{}', json_object(
  'sku', sku, 'name', name,
  'unit_price', printf('%d.%02d', unit_price / 10000, unit_price / 100 % 100) || rtrim(printf('%02d', unit_price % 100), '0'),
  'per_user_limit', nullif(per_user_limit, 0), 'limit_group', nullif(limit_group, ''), 'hold_seconds', nullif(hold_seconds, 0),
  'sale_starts_at', strftime('%FT%T', nullif(sale_starts_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', sale_starts_at % 1000000),
  'sale_ends_at', strftime('%FT%T', nullif(sale_ends_at, 0) / 1000000, 'unixepoch') || printf('.%06dZ', sale_ends_at % 1000000),
  'stock', json_object('on_hand', on_hand, 'held', held, 'locked', locked, 'paid', paid)))
FROM old_products;
DROP TABLE old_products;

-- Stored JSON is joined as text, so that a damaged row stays as it is and stops nothing.
UPDATE cartq_carts SET lines =
  '{"version":' || version || ',"lines":' || lines || CASE lines WHEN '[]' THEN ',"kept_until":' || due_at ELSE '' END || '}';
ALTER TABLE cartq_carts RENAME lines TO record;
ALTER TABLE cartq_carts DROP version;

UPDATE cartq_orders SET items = rtrim(json_object(
  'id', id, 'user_id', user_id, 'status', status, 'reference', reference, 'total', total,
  'pay_by', strftime('%FT%T', pay_by / 1000000, 'unixepoch') || printf('.%06dZ', pay_by % 1000000),
  'created_at', strftime('%FT%T', created_at / 1000000, 'unixepoch') || printf('.%06dZ', created_at % 1000000),
  'updated_at', strftime('%FT%T', updated_at / 1000000, 'unixepoch') || printf('.%06dZ', updated_at % 1000000)), '}')
  || ',"items":' || items || ',"history":' || history || ',"refused_payments":' || refused_payments || '}';
ALTER TABLE cartq_orders RENAME items TO record;
ALTER TABLE cartq_orders DROP total;
ALTER TABLE cartq_orders DROP history;
ALTER TABLE cartq_orders DROP refused_payments;

-- Work that a transaction has left for later: see rules.Task.
CREATE TABLE cartq_tasks (
  kind    TEXT NOT NULL,
  subject TEXT NOT NULL,
  due_at  INTEGER NOT NULL,
  detail  TEXT NOT NULL,
  PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;
