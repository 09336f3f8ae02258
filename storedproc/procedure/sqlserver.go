package procedure

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/pressly/goose/v3"

	"cartq/pkg/cart"
	"cartq/pkg/sqldocs"
)

var sqlServer = dialect{
	connector:  withParsedURL(func(address *url.URL) (driver.Connector, error) { return mssql.NewConnector(address.String()) }),
	documents:  sqldocs.SQLServer,
	goose:      goose.DialectMSSQL,
	migrations: "migrations/sqlserver",
	lockSchema: `DECLARE @status int;
		EXEC @status = sp_getapplock 'cartq_procedure_version', 'Exclusive', 'Session', 60000;
		SELECT IIF(@status >= 0, 1, 0)`,
	countProcedures: `SELECT count(*) FROM sys.procedures WHERE object_id = OBJECT_ID(CONCAT(NULLIF(@p1, '') + '.', @p2))`,
	parameters: `SELECT TYPE_NAME(system_type_id), CASE WHEN system_type_id IN (231, 239) THEN max_length / 2
			WHEN system_type_id IN (167, 175) THEN max_length ELSE 0 END
		FROM sys.parameters WHERE object_id = OBJECT_ID(CONCAT(NULLIF(@p1, '') + '.', @p2)) ORDER BY parameter_id`,

	// Begun twice, so that one COMMIT too many in the procedure commits nothing.
	transaction: func() (string, string) {
		return `SET XACT_ABORT OFF; SET NOCOUNT OFF; SET LOCK_TIMEOUT 1000; SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
			BEGIN TRANSACTION; BEGIN TRANSACTION`, `WHILE @@TRANCOUNT > 1 COMMIT; COMMIT`
	},
	savepoint: `SAVE TRANSACTION cartq_request`,
	undo:      `ROLLBACK TRANSACTION cartq_request`,
	call:      callSQLServer,
	classify:  classifySQLServer,

	// The table's key ignores duplicates.
	insert: `INSERT INTO cartq_procedure_outcomes (id, nonce, accepted_at, reason) VALUES (@p1, @p2, @p3, @p4)`,
	read:   `SELECT reason, sku, may_return FROM cartq_procedure_outcomes WHERE id = @p1 AND nonce = @p2`,
	record: `UPDATE cartq_procedure_outcomes SET reason = @p1, sku = @p2, may_return = @p3 WHERE id = @p4 AND nonce = @p5`,
	trim:   `DELETE TOP (@p2) FROM cartq_procedure_outcomes WHERE accepted_at < @p1`,
}

// callSQLServer compares transaction IDs, since a procedure that rolls back and
// begins again leaves the count as it was. TRY stops the procedure at its first
// error, where it would otherwise carry on.
func callSQLServer(ctx context.Context, conn *sql.Conn, name, userID string, item cart.Item) (result string, err error) {
	_, err = conn.ExecContext(ctx, `DECLARE @transaction bigint = CURRENT_TRANSACTION_ID(), @code int;
		BEGIN TRY EXEC `+name+` @user_id, @sku, @quantity, @code OUTPUT END TRY BEGIN CATCH THROW END CATCH;
		IF @@TRANCOUNT <> 2 OR XACT_STATE() <> 1 OR CURRENT_TRANSACTION_ID() <> @transaction
			THROW 50000, 'the procedure must not commit or roll back', 1;
		SET @result = CONCAT(@code, '')`,
		sql.Named("user_id", userID), sql.Named("sku", item.SKU), sql.Named("quantity", item.Quantity),
		sql.Named("result", sql.Out{Dest: &result}))
	return result, err
}

// fatalSeverity is where SQL Server's errors stop being the statement's and
// become those of resources, the server or the connection.
const fatalSeverity = 17

// classifySQLServer looks at all of a batch's errors. The driver reports the last,
// and after a deadlock that only says that the transaction was rolled back (3998).
func classifySQLServer(err error) trouble {
	last, ok := errors.AsType[mssql.Error](err)
	if !ok {
		return outage
	}
	found := fault
	for _, server := range append([]mssql.Error{last}, last.All...) {
		switch {
		case server.Class >= fatalSeverity || server.Number == 3906: // read-only
			return outage
		case server.Number == 1205 || server.Number == 1222: // deadlock, lock timeout
			found = contention
		}
	}
	return found
}
