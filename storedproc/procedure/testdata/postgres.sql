CREATE TABLE shop_once (n integer UNIQUE DEFERRABLE INITIALLY DEFERRED);

CREATE PROCEDURE unruly(p_user text, p_sku text, p_quantity integer, OUT result integer) LANGUAGE plpgsql AS $$
BEGIN
    CALL add_to_cart(p_user, p_sku, p_quantity, result);
    CASE
        WHEN p_user = 'raises' THEN RAISE 'no such member';
        WHEN p_user = 'commits' THEN COMMIT;
        WHEN p_user = 'rolls back' THEN ROLLBACK;
        WHEN p_user = 'begins anew' THEN ROLLBACK AND CHAIN;
        WHEN p_user = 'sleeps' THEN PERFORM pg_sleep(3.2);
        WHEN p_user = 'answers null' THEN result := NULL;
        WHEN p_user = 'fails late' THEN INSERT INTO shop_once VALUES (1), (1);
        WHEN p_user LIKE 'code %' THEN result := substr(p_user, 6);
        WHEN p_user LIKE 'also %' THEN
            PERFORM pg_sleep(0.3);
            UPDATE shop_stock SET available = available WHERE sku = substr(p_user, 6);
        WHEN p_user LIKE 'swallows %' THEN BEGIN
            PERFORM pg_sleep(0.3);
            UPDATE shop_stock SET available = available WHERE sku = substr(p_user, 10);
        EXCEPTION WHEN OTHERS THEN NULL;
        END;
        ELSE NULL;
    END CASE;
END $$;
