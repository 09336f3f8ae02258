package procedure

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"cartq/pkg/cart"
	"cartq/pkg/sqldocs"
)

var mySQL = dialect{
	connector:  withParsedURL(connectMySQL),
	documents:  sqldocs.MySQL,
	goose:      goose.DialectMySQL,
	migrations: "migrations/mysql",
	lockSchema: `SELECT GET_LOCK('cartq_procedure_version', 60)`,
	countProcedures: `SELECT count(*) FROM information_schema.routines
		WHERE routine_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND routine_name = ? AND routine_type = 'PROCEDURE'`,
	parameters: `SELECT data_type, COALESCE(character_maximum_length, 0) FROM information_schema.parameters
		WHERE specific_schema = COALESCE(NULLIF(?, ''), DATABASE()) AND specific_name = ? AND routine_type = 'PROCEDURE'
		ORDER BY ordinal_position`,

	// In an XA transaction COMMIT, ROLLBACK, START TRANSACTION and DDL fail,
	// so a procedure cannot commit half a basket. It is never prepared.
	// wait_timeout frees the locks of a backend that froze or lost its network.
	transaction: func() (string, string) {
		id := "'cartq-" + rand.Text() + "'"
		return `SET SESSION innodb_lock_wait_timeout = 1, lock_wait_timeout = 1, wait_timeout = 30;
			SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; XA START ` + id,
			`XA END ` + id + `; XA COMMIT ` + id + ` ONE PHASE`
	},
	savepoint: `SAVEPOINT cartq_request`,
	undo:      `ROLLBACK TO SAVEPOINT cartq_request`,
	call:      callMySQL,
	classify:  classifyMySQL,

	insert: `INSERT INTO cartq_procedure_outcomes (id, nonce, accepted_at, reason) VALUES (?, ?, ?, ?)
		ON DUPLICATE KEY UPDATE nonce = nonce`,
	read:   `SELECT reason, sku, may_return FROM cartq_procedure_outcomes WHERE id = ? AND nonce = ?`,
	record: `UPDATE cartq_procedure_outcomes SET reason = ?, sku = ?, may_return = ? WHERE id = ? AND nonce = ?`,
	trim:   `DELETE FROM cartq_procedure_outcomes WHERE accepted_at < ? ORDER BY accepted_at, id, nonce LIMIT ?`,
}

// connectMySQL takes the driver's own parameters, such as tls, from the query.
func connectMySQL(address *url.URL) (driver.Connector, error) {
	config, err := mysql.ParseDSN("tcp(" + address.Host + ")" + address.EscapedPath() + "?" + address.Query().Encode())
	if err != nil {
		return nil, err
	}
	if config.DBName == "" {
		return nil, errors.New("it names no database")
	}
	config.User = address.User.Username()
	config.Passwd, _ = address.User.Password()
	config.MultiStatements, config.InterpolateParams, config.ParseTime = true, true, true
	config.ClientFoundRows = false // an insert must count only a new row
	config.Logger = &mysql.NopLogger{}
	// The driver's escaping is safe only in a charset like this one.
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	return withTemporaryTables{connector}, err
}

// withTemporaryTables turns off the setting with which MySQL 8.0.29 and later refuse
// temporary tables in an XA transaction. It only matters to one that is prepared.
type withTemporaryTables struct{ driver.Connector }

func (c withTemporaryTables) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if session, ok := conn.(driver.ExecerContext); ok && err == nil {
		// Other servers have no such setting, and the user may lack the right. callMySQL names the cause if it matters.
		_, _ = session.ExecContext(ctx, `SET SESSION xa_detach_on_prepare = OFF`, nil)
	}
	return conn, err
}

// callMySQL loses its savepoint if the transaction was rolled back, as it is
// by a deadlock that the procedure's handler swallows.
func callMySQL(ctx context.Context, conn *sql.Conn, name, userID string, item cart.Item) (result string, err error) {
	_, err = conn.ExecContext(ctx, `SET @cartq_result = NULL; SAVEPOINT cartq_call;
		CALL `+name+`(?, ?, ?, @cartq_result); RELEASE SAVEPOINT cartq_call`, userID, item.SKU, item.Quantity)
	if err == nil {
		err = conn.QueryRowContext(ctx, `SELECT COALESCE(@cartq_result, '')`).Scan(&result)
	}
	if errors.Is(err, &mysql.MySQLError{Number: 1399}) { // not allowed in an XA transaction
		err = fmt.Errorf("%w: %w", errTransactionControl, err)
	}
	// MariaDB gives the number another meaning.
	if errors.Is(err, &mysql.MySQLError{Number: 4091}) && strings.Contains(err.Error(), "xa_detach_on_prepare") {
		err = fmt.Errorf("grant cartq's user SESSION_VARIABLES_ADMIN, or turn xa_detach_on_prepare off on the server: %w", err)
	}
	return result, err
}

func classifyMySQL(err error) trouble {
	server, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return outage
	}
	switch server.Number {
	case 1205, 1213, 1613, 1614, 1020: // lock timeout and deadlock, their XA forms, row changed
		return contention
	case 1021, 1030, 1037, 1038, 1041, 1114, 1180, 1206: // disk, storage engine, memory, commit
		return outage
	case 1053, 1290, 1317, 1792, 1836, 1927, 4031: // shutdown, read-only, killed, idle limit
		return outage
	}
	return fault
}
