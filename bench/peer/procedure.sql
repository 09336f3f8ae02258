CREATE TABLE IF NOT EXISTS products (
    sku        text COLLATE "C" PRIMARY KEY,
    unit_price numeric NOT NULL,
    available  bigint NOT NULL,
    held       bigint NOT NULL DEFAULT 0,
    locked     bigint NOT NULL DEFAULT 0,
    paid       bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 80); -- room for updates that touch no index

CREATE TABLE IF NOT EXISTS outcomes (
    id          uuid PRIMARY KEY,
    fingerprint bigint NOT NULL,
    outcome     text NOT NULL,
    decided_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE IF NOT EXISTS cart_lines (
    user_id    text COLLATE "C",
    sku        text COLLATE "C",
    quantity   bigint NOT NULL,
    unit_price numeric NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, sku)
);
CREATE INDEX IF NOT EXISTS cart_lines_expiry ON cart_lines (expires_at);

-- The contended row is updated last, so that its lock is held for little more
-- than the commit, and not at all once the product is sold out.
CREATE OR REPLACE FUNCTION add_to_cart(
    request uuid, body bigint, shopper text, item text, units bigint, hold interval
) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    price  numeric;
    result text;
BEGIN
    SELECT unit_price, CASE WHEN available >= units THEN 'succeeded' ELSE 'sold_out' END
    INTO price, result FROM products WHERE sku = item;
    result := coalesce(result, 'unknown_sku');

    INSERT INTO outcomes VALUES (request, body, result) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN (SELECT CASE WHEN fingerprint = body THEN outcome ELSE 'key_reused' END
                FROM outcomes WHERE id = request);
    ELSIF result <> 'succeeded' THEN
        RETURN result;
    END IF;

    INSERT INTO cart_lines VALUES (shopper, item, units, price, now() + hold)
    ON CONFLICT (user_id, sku) DO UPDATE
    SET quantity = cart_lines.quantity + units, expires_at = excluded.expires_at;

    UPDATE products SET available = available - units, held = held + units
    WHERE sku = item AND available >= units;
    IF FOUND THEN
        RETURN result;
    END IF;

    -- The last units went between the look and the update.
    UPDATE cart_lines SET quantity = quantity - units WHERE user_id = shopper AND sku = item;
    DELETE FROM cart_lines WHERE user_id = shopper AND sku = item AND quantity = 0;
    UPDATE outcomes SET outcome = 'sold_out' WHERE id = request;
    RETURN 'sold_out';
END $$;

CREATE TABLE IF NOT EXISTS orders (
    id      uuid PRIMARY KEY, -- a digest of the user and the idempotency key
    user_id text COLLATE "C" NOT NULL,
    status  text NOT NULL,
    total   numeric NOT NULL,
    pay_by  timestamptz NOT NULL,
    items   jsonb NOT NULL
);
CREATE INDEX IF NOT EXISTS orders_user ON orders (user_id);
CREATE INDEX IF NOT EXISTS orders_due ON orders (pay_by) WHERE status = 'created';

-- As in cartq, each step moves the units to the product's next counter.
CREATE OR REPLACE FUNCTION check_out(wanted uuid, shopper text) RETURNS orders LANGUAGE plpgsql AS $$
DECLARE made orders;
BEGIN
    SELECT * INTO made FROM orders WHERE id = wanted;
    IF FOUND THEN
        RETURN made;
    END IF;
    WITH lines AS (DELETE FROM cart_lines WHERE user_id = shopper AND expires_at > now() RETURNING sku, quantity, unit_price)
    INSERT INTO orders SELECT wanted, shopper, 'created', sum(quantity * unit_price), now() + interval '15 minutes', jsonb_agg(lines)
    FROM lines RETURNING * INTO made;
    UPDATE products SET held = held - line.quantity, locked = locked + line.quantity
    FROM jsonb_to_recordset(made.items) AS line(sku text, quantity bigint) WHERE products.sku = line.sku COLLATE "C";
    RETURN made;
END $$;

CREATE OR REPLACE FUNCTION pay(wanted uuid) RETURNS orders LANGUAGE plpgsql AS $$
DECLARE changed orders;
BEGIN
    UPDATE orders SET status = 'paid' WHERE id = wanted AND status = 'created' RETURNING * INTO changed;
    IF NOT FOUND THEN
        RETURN (SELECT orders FROM orders WHERE id = wanted);
    END IF;
    UPDATE products SET locked = locked - line.quantity, paid = paid + line.quantity
    FROM jsonb_to_recordset(changed.items) AS line(sku text, quantity bigint) WHERE products.sku = line.sku COLLATE "C";
    RETURN changed;
END $$;
