// Package postgres keeps the statuses, the queue and the shared documents in
// PostgreSQL, so that any number of `cartq serve` act as one.
// docs/architecture.md follows a request through it.
package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"cartq/pkg/postgres/primary"
	"cartq/pkg/schema"
)

// sessionSettings is run on each new connection.
//
// Every query of cartq's has an index made for it. Left to its statistics, which
// say "tiny" when a sale starts on fresh tables, the planner would scan and hash
// whole tables instead. The timeouts free the locks of a frozen process, and end
// a statement before its caller gives up and its slot is reused. The advisory
// lock shows whose session it is: see cartq_heartbeat.
const sessionSettings = `
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
	SET plan_cache_mode = force_generic_plan; SET default_transaction_isolation = 'read committed';
	SET statement_timeout = '8s'; SET idle_in_transaction_session_timeout = '5s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
	SELECT pg_advisory_lock_shared(1667330677, %d)`

const (
	// The backend's cap bounds the connections; these only keep them open between batches.
	maxIdleConnections = 256
	maxIdleTime        = time.Minute
)

// DB is a process's connections to cartq's database, the inventory's included.
type DB struct {
	*sql.DB
	url      string
	instance int32
}

// Open prepares connections to the database at url. It does not connect. Each new
// connection also runs the statements in setUp.
func Open(url string, setUp ...string) (*DB, error) {
	db := &DB{url: url, instance: 1 + rand.Int32N(math.MaxInt32)}
	connector, err := primary.NewConnector(url, fmt.Sprintf(sessionSettings, db.instance)+";"+strings.Join(setUp, ";"))
	if err != nil {
		return nil, err
	}
	db.DB = sql.OpenDB(connector)
	db.SetMaxIdleConns(maxIdleConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db, nil
}

// Migrate applies the migrations in a folder of files, and refuses a database
// from a newer release. Several instances may run it at once.
func (db *DB) Migrate(ctx context.Context, files fs.FS, folder, versionTable string, options ...goose.ProviderOption) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 60))
	if err != nil {
		return err
	}
	// On connections without sessionSettings: a migration may scan a table, and take long.
	connector, err := primary.NewConnector(db.url, "")
	if err != nil {
		return err
	}
	plain := sql.OpenDB(connector)
	defer plain.Close()
	return schema.Migrate(ctx, plain, goose.DialectPostgres, files, folder, versionTable, append(options, goose.WithSessionLocker(locker))...)
}
