// Package procedure reserves through a shop's own stored procedure, on
// PostgreSQL, MySQL, MariaDB or SQL Server. It keeps each outcome in a table of
// its own, in the procedure's transaction, so a procedure that knows nothing of
// request IDs still takes effect once. docs/own-procedure.md has the signature.
package procedure

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/pkg/sqldocs"
)

const (
	// The backend's caps bound the open connections; this only avoids redialling.
	maxIdleConnections = 64
	// maxIdleTime is under the time after which the server drops a silent session.
	maxIdleTime = 10 * time.Second
	// trimRows keeps a trim under SQL Server's threshold for a table lock.
	trimRows = 2000
)

// The name is put into SQL unquoted, so that it means what it does in the shop's own.
var procedureName = regexp.MustCompile(`^(?:([A-Za-z_]\w*)\.)?([A-Za-z_]\w*)$`)

//go:embed migrations
var migrations embed.FS

// Store is a inventory.Reserver.
type Store struct {
	db      *sql.DB
	dialect *dialect
	name    string
	log     *slog.Logger
	// parameters is a []parameter, once Migrate has read them.
	parameters atomic.Value
}

// Open prepares calls of the named procedure. It does not connect.
func Open(_ context.Context, databaseURL, name string, log *slog.Logger) (*Store, error) {
	if !procedureName.MatchString(name) {
		return nil, fmt.Errorf("procedure name %q must be NAME or SCHEMA.NAME, of letters, digits and underscores", name)
	}
	scheme, rest, _ := strings.Cut(databaseURL, "://")
	scheme = strings.ToLower(scheme)
	s := &Store{dialect: dialects[scheme], name: name, log: log.With("procedure", name)}
	if s.dialect == nil {
		return nil, errBadURL
	}
	connector, err := s.dialect.connector(scheme + "://" + rest)
	if err != nil {
		return nil, fmt.Errorf("the database URL: %w", err)
	}
	s.db = sql.OpenDB(connector)
	s.db.SetMaxIdleConns(maxIdleConnections)
	s.db.SetConnMaxIdleTime(maxIdleTime)
	return s, nil
}

// Close closes the connections.
func (s *Store) Close() error { return s.db.Close() }

// Documents is in the shop's database too.
func (s *Store) Documents() cart.Documents { return sqldocs.New(s.db, s.dialect.documents) }

// Migrate creates or upgrades cartq's tables, and checks that the procedure is
// there. Any number of instances may run it at once. A schema from a later
// release gives schema.ErrNewer.
func (s *Store) Migrate(ctx context.Context) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer hangUp(conn)
	var locked bool
	if err := conn.QueryRowContext(ctx, s.dialect.lockSchema).Scan(&locked); err != nil {
		return fmt.Errorf("lock cartq's tables: %w", err)
	}
	if !locked {
		return errors.New("another instance is still migrating cartq's tables")
	}
	if err := schema.Migrate(ctx, s.db, s.dialect.goose, migrations, s.dialect.migrations, "cartq_procedure_version"); err != nil {
		return err
	}
	return s.findProcedure(ctx, conn)
}

func (s *Store) findProcedure(ctx context.Context, conn *sql.Conn) error {
	parts := procedureName.FindStringSubmatch(s.name)
	var found int
	if err := conn.QueryRowContext(ctx, s.dialect.countProcedures, parts[1], parts[2]).Scan(&found); err != nil {
		return fmt.Errorf("look for the procedure: %w", err)
	}
	if found == 0 {
		return fmt.Errorf("the database has no procedure %s(user_id, sku, quantity, OUT result) "+
			"that this user can see; docs/own-procedure.md has examples", s.name)
	}
	return s.readParameters(ctx, conn, parts[1], parts[2])
}

// TrimOutcomes implements inventory.Reserver.
func (s *Store) TrimOutcomes(ctx context.Context, before time.Time) (more bool, err error) {
	deleted, err := rowsAffected(s.db.ExecContext(ctx, s.dialect.trim, before.UnixMilli(), trimRows))
	if err != nil {
		return false, fmt.Errorf("trim outcomes: %w", err)
	}
	return deleted == trimRows, nil
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// hangUp ends a session, and with it any transaction and lock, whatever state
// it was left in.
func hangUp(conn *sql.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}
