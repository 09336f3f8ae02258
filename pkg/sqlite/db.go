// Package sqlite is the embedded storage of `cartq serve`: one database file
// with a group-committing writer, and the Statuses, queue and Documents on it.
package sqlite

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	driver "modernc.org/sqlite" // pure Go, so the binary stays static

	"cartq/pkg/batch"
	"cartq/pkg/schema"
)

// maxReaders leaves room for short reads beside an audit and an export.
const maxReaders = 8

//go:embed migrations/*.sql
var migrations embed.FS

// DB is an open data folder.
type DB struct {
	// Reader is a pool for queries. It sees what is committed, and never waits
	// for the writer.
	Reader *sql.DB
	// Lookups is Reader for frequent queries, whose text must not vary with their values.
	Lookups schema.Querier

	lock *flock.Flock
	pool *sql.DB
	// commits counts since the last checkpoint in the background.
	commits atomic.Int64
	writes  *batch.Batcher[func(*Tx) error, error]

	mu     sync.Mutex // held for a whole transaction; guards the fields below
	tx     *Tx
	tables []*Table
}

// Open opens or makes the store in dir, which no other process may have open.
func Open(ctx context.Context, dir string) (_ *DB, err error) {
	if err := makeFolder(dir); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	db := &DB{lock: flock.New(filepath.Join(dir, lockName))}
	if locked, err := db.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another cartq; stop that one, or pass another --data", dir)
	}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("opening the store in %s: %w", dir, err), db.Close())
		}
	}()

	path := filepath.Join(dir, fileName)
	if err := ensureFile(dir); err != nil {
		return nil, err
	}
	// It is as durable as fsync, and does not wait for the file's times. Not every system has it.
	_, _ = driver.Fdatasync(true)
	// synchronous(FULL) syncs the log at each commit; fullfsync makes that reach
	// the disk on macOS too.
	db.pool, err = connect(path, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)",
		"cache_size(-48000)", "wal_autocheckpoint(15000)", "journal_size_limit(67108864)", "temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	if err := db.Migrate(ctx, migrations, "migrations", "cartq_store_version"); err != nil {
		return nil, err
	}
	if err := endFirstStart(dir); err != nil {
		return nil, err
	}
	if db.Reader, err = connect(path, "query_only(ON)", "temp_store(MEMORY)"); err != nil {
		return nil, err
	}
	db.Lookups = &preparing{DB: db.Reader}
	db.Reader.SetMaxOpenConns(maxReaders)
	db.Reader.SetMaxIdleConns(maxReaders)
	return db, db.startWriter(ctx)
}

func connect(path string, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	query := url.Values{"mode": {"rw"}, "_pragma": append(pragmas, "busy_timeout(5000)")}
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: query.Encode()}).String())
}

// Migrate applies the migrations in a folder of files, and refuses a store from
// a newer release.
func (db *DB) Migrate(ctx context.Context, files fs.FS, folder, versionTable string, options ...goose.ProviderOption) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	return schema.Migrate(ctx, db.pool, goose.DialectSQLite3, files, folder, versionTable, options...)
}

// Close waits for the transaction in flight, and releases the data folder.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	var errs []error
	if db.Reader != nil {
		errs = append(errs, db.Reader.Close())
	}
	if db.tx != nil {
		errs = append(errs, db.tx.close())
	}
	if db.pool != nil {
		errs = append(errs, db.pool.Close())
	}
	return errors.Join(append(errs, db.lock.Unlock())...)
}
