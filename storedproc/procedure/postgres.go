package procedure

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/pressly/goose/v3"

	"cartq/pkg/cart"
	"cartq/pkg/postgres/primary"
	"cartq/pkg/sqldocs"
)

var postgres = dialect{
	connector:  func(url string) (driver.Connector, error) { return primary.NewConnector(url, "") },
	documents:  sqldocs.Postgres,
	goose:      goose.DialectPostgres,
	migrations: "migrations/postgres",
	lockSchema: `SELECT true FROM pg_advisory_lock(hashtext('cartq_procedure_version'))`,
	countProcedures: `SELECT count(*) FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
		WHERE (n.nspname = lower($1) OR $1 = '' AND pg_function_is_visible(p.oid))
		AND p.proname = lower($2) AND p.prokind = 'p'`,

	// The idle limit frees the locks of a backend that froze or lost its network.
	transaction: func() (string, string) {
		return `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '1s';
			SET LOCAL idle_in_transaction_session_timeout = '30s'`, `COMMIT`
	},
	savepoint: `SAVEPOINT cartq_request`,
	undo:      `ROLLBACK TO SAVEPOINT cartq_request`,
	call:      callPostgres,
	classify:  classifyPostgres,

	insert: `INSERT INTO cartq_procedure_outcomes (id, nonce, accepted_at, reason) VALUES ($1, $2, $3, $4)
		ON CONFLICT DO NOTHING`,
	read:   `SELECT reason, sku, may_return FROM cartq_procedure_outcomes WHERE id = $1 AND nonce = $2`,
	record: `UPDATE cartq_procedure_outcomes SET reason = $1, sku = $2, may_return = $3 WHERE id = $4 AND nonce = $5`,
	trim: `DELETE FROM cartq_procedure_outcomes WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM cartq_procedure_outcomes WHERE accepted_at < $1 LIMIT $2 FOR UPDATE SKIP LOCKED))`,
}

// callPostgres needs no check of its own: inside a transaction block PostgreSQL
// makes a procedure's COMMIT or ROLLBACK fail. The arguments go as text, so one
// that does not fit its parameter is refused by the server, as a fault.
func callPostgres(ctx context.Context, conn *sql.Conn, name, userID string, item cart.Item) (string, error) {
	var result sql.NullString
	err := conn.QueryRowContext(ctx, "CALL "+name+"($1, $2, $3, NULL)", pgx.QueryExecModeExec, userID, item.SKU, item.Quantity).Scan(&result)
	if errors.Is(err, sql.ErrNoRows) { // the last parameter is not OUT
		return "", nil
	}
	if server, ok := errors.AsType[*pgconn.PgError](err); ok && server.Code == "2D000" {
		err = fmt.Errorf("%w: %w", errTransactionControl, err)
	}
	return result.String, err
}

var (
	// Rolled back by the server; lock not available.
	postgresContention = regexp.MustCompile(`^(40|55P03)`)
	// Connection, read-only standby, idle limit, log-in, resources, shutdown, I/O, corruption.
	// A statement's own timeout, temporary files and internal errors are left out: one
	// request can cause them every time, and would then stall its shard.
	postgresOutage = regexp.MustCompile(`^(08|25006|25P03|28|53[0-3]|57P|58|XX00[12])`)
)

func classifyPostgres(err error) trouble {
	server, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok || postgresOutage.MatchString(server.Code):
		return outage
	case postgresContention.MatchString(server.Code):
		return contention
	}
	return fault
}
