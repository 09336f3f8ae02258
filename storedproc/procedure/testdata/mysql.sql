CREATE PROCEDURE unruly(p_user varchar(128), p_sku varchar(128), p_quantity int, OUT result int)
BEGIN
    CALL add_to_cart(p_user, p_sku, p_quantity, result);
    SELECT 'a result set that nobody asked for';
    CASE
        WHEN p_user IN ('raises', 'fails late') THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no such member';
        WHEN p_user = 'commits' THEN COMMIT;
        WHEN p_user = 'rolls back' THEN ROLLBACK;
        WHEN p_user = 'begins anew' THEN START TRANSACTION;
        WHEN p_user = 'sleeps' THEN DO SLEEP(3.2);
        WHEN p_user = 'answers null' THEN SET result = NULL;
        WHEN p_user LIKE 'code %' THEN SET result = substr(p_user, 6);
        WHEN p_user LIKE 'also %' THEN
            DO SLEEP(0.3);
            UPDATE shop_stock SET available = available WHERE sku = substr(p_user, 6);
        WHEN p_user LIKE 'swallows %' THEN BEGIN
            DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;
            DO SLEEP(0.3);
            UPDATE shop_stock SET available = available WHERE sku = substr(p_user, 10);
        END;
        ELSE BEGIN END;
    END CASE;
END;
