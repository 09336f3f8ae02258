package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/schema"
)

// statementTimeout bounds the statements that no caller's context does.
const statementTimeout = 5 * time.Second

//go:embed migrations/*.sql
var migrations embed.FS

// Slots is this instance's share of the cap on concurrent transactions.
type Slots interface {
	// Do waits for a slot until ctx ends, and then runs work with a context of its own.
	Do(ctx context.Context, work func(context.Context) error) error
	// HasShare reports whether the instance has any slot.
	HasShare() bool
}

// Follower is told what happens on other instances. Its methods must not block.
type Follower interface {
	// Notify is handed status items that have become final. Of their Acceptance
	// they have only the ID, the nonce and the time.
	Notify([]cart.StatusItem)
	// Reopen names products whose units may have come back. Nil stands for all.
	Reopen(skus []string)
	// Recheck says that some of the above may have been missed.
	Recheck()
}

// Config sets up a Store.
type Config struct {
	// Name says which instance this is, in other instances' messages.
	Name string
	// Keys are the instance's keys, by the name of their setting.
	Keys      map[string][]string
	Retention time.Duration
	Slots     Slots
	Log       *slog.Logger
}

// Store is one instance's cart.Statuses, cart.Publisher and cart.Consumer.
//
// Each of its statements is a transaction by itself, so a frozen instance holds no
// lock here. Each takes one slot and waits for no other, so the cap cannot deadlock.
type Store struct {
	db       *DB
	config   Config
	complain rate.Sometimes

	shards        map[string]*shard
	announcements *batch.Batcher[[]announcement, struct{}]
	missed        atomic.Bool // an announcement was dropped or failed
	keyDigests    func() keyDigests
	joined        chan struct{} // closed by Join
}

// NewStore returns a Store, which must be migrated, joined and run.
func NewStore(db *DB, config Config) *Store {
	config.Log = cmp.Or(config.Log, slog.Default())
	s := &Store{
		db: db, config: config, complain: rate.Sometimes{Interval: 10 * time.Second}, shards: newShards(),
		keyDigests: sync.OnceValue(func() keyDigests { return digestKeys(config.Keys) }), joined: make(chan struct{}),
	}
	s.announcements = batch.New(batch.Limits{Size: 64, Waiting: 4096, InFlight: 1, Timeout: statementTimeout}, s.send)
	return s
}

// MigrateStore makes or migrates a Store's tables.
func MigrateStore(ctx context.Context, db *DB) error {
	return db.Migrate(ctx, migrations, "migrations", "cartq_queue_version")
}

// Run passes other instances' announcements to follower, and trims the status items,
// until ctx ends.
func (s *Store) Run(ctx context.Context, follower Follower) error {
	if !s.awaitJoin(ctx) {
		return nil
	}
	var tasks sync.WaitGroup
	tasks.Go(func() { s.listen(ctx, follower) })
	tasks.Go(func() { s.trim(ctx) })
	tasks.Wait()
	return nil
}

func (s *Store) awaitJoin(ctx context.Context) bool {
	select {
	case <-s.joined:
		return true
	case <-ctx.Done():
		return false
	}
}

// inSlot runs work under the cap. Its error wraps batch.ErrFull if work never started.
func (s *Store) inSlot(ctx context.Context, work func(context.Context) error) error {
	started := false
	err := s.config.Slots.Do(ctx, func(ctx context.Context) error {
		started = true
		return work(ctx)
	})
	if err != nil && !started {
		return fmt.Errorf("waiting for one of max_transactions: %w", batch.ErrFull)
	}
	return err
}

// exec returns the number of rows that a statement changed.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (changed int, err error) {
	err = s.inSlot(ctx, func(ctx context.Context) error {
		result, err := s.db.ExecContext(ctx, statement, args...)
		if err != nil {
			return err
		}
		rows, err := result.RowsAffected()
		changed = int(rows)
		return err
	})
	return changed, err
}

func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return s.inSlot(ctx, func(ctx context.Context) error { return schema.Each(ctx, s.db, scan, query, args...) })
}

// warn logs, now and then, a failure of background work.
func (s *Store) warn(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		s.complain.Do(func() { s.config.Log.Warn("cannot "+doing+", and will try again", "error", err) })
	}
}

func column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}
