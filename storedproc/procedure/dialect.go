package procedure

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"

	"github.com/pressly/goose/v3"

	"cartq/pkg/cart"
	"cartq/pkg/sqldocs"
)

var dialects = map[string]*dialect{
	"postgres": &postgres, "postgresql": &postgres,
	"mysql": &mySQL, "mariadb": &mySQL,
	"sqlserver": &sqlServer,
}

// dialect is all that differs between databases.
type dialect struct {
	connector  func(url string) (driver.Connector, error)
	documents  sqldocs.Dialect
	goose      goose.Dialect
	migrations string
	// lockSchema takes a lock that lasts for the session, and selects whether it did.
	lockSchema string
	// countProcedures takes a schema, which may be empty, and a name.
	countProcedures string
	// parameters takes the same, and selects each one's type and length, in order. It is
	// empty for a database that never cuts an argument.
	parameters string

	// transaction gives the statements that begin and commit one. It is READ
	// COMMITTED, since an older snapshot would hide other shoppers' work from
	// the later requests in it, and it waits a second for a lock.
	transaction     func() (begin, commit string)
	savepoint, undo string
	// call runs the procedure, and fails if that ended the transaction. A result
	// of NULL is empty.
	call     func(ctx context.Context, conn *sql.Conn, name, userID string, item cart.Item) (result string, err error)
	classify func(error) trouble

	// insert takes id, nonce, accepted_at and reason. If the request has a row it
	// waits for that row's transaction, and then affects none.
	insert string
	// read takes id and nonce; record takes reason, sku, may_return, id and nonce.
	read, record string
	// trim takes a time and a number of rows.
	trim string
}

// errBadURL stands for a parse error, which would quote the password.
var errBadURL = errors.New("the database must be a postgres://, mysql://, mariadb:// or sqlserver:// URL, " +
	"with special characters in its password percent-encoded")

// withParsedURL is not for PostgreSQL, whose list of hosts net/url may refuse.
func withParsedURL(connector func(*url.URL) (driver.Connector, error)) func(string) (driver.Connector, error) {
	return func(text string) (driver.Connector, error) {
		address, err := url.Parse(text)
		if err != nil {
			return nil, errBadURL
		}
		return connector(address)
	}
}

// trouble is what an error says about the request that met it.
type trouble int

const (
	// outage has nothing to do with the request.
	outage trouble = iota
	// contention is a deadlock or a lock timeout, which another try may not meet.
	contention
	// fault is the database's verdict on this request.
	fault
)
