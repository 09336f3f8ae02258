CREATE PROCEDURE unruly @user nvarchar(128), @sku nvarchar(128), @quantity int, @result int OUTPUT AS
BEGIN
    EXEC add_to_cart @user, @sku, @quantity, @result OUTPUT;
    SELECT 'a result set that nobody asked for';
    IF @user IN ('raises', 'fails late') THROW 50001, 'no such member', 1;
    IF @user = 'commits' COMMIT;
    IF @user = 'rolls back' ROLLBACK;
    IF @user = 'begins anew' BEGIN ROLLBACK; BEGIN TRANSACTION; BEGIN TRANSACTION; END;
    IF @user = 'sleeps' WAITFOR DELAY '00:00:03.2';
    IF @user = 'answers null' SET @result = NULL;
    IF @user LIKE 'code %' SET @result = SUBSTRING(@user, 6, 9);
    IF @user LIKE 'also %'
    BEGIN
        WAITFOR DELAY '00:00:00.3';
        UPDATE shop_stock SET available = available WHERE sku = SUBSTRING(@user, 6, 9);
    END;
    IF @user LIKE 'swallows %'
    BEGIN TRY
        WAITFOR DELAY '00:00:00.3';
        UPDATE shop_stock SET available = available WHERE sku = SUBSTRING(@user, 10, 9);
    END TRY
    BEGIN CATCH
    END CATCH;
END;
