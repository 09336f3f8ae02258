package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// sessionSettings is run on each new connection.
//
// Every query here has an index made for it. Left to its statistics, which say
// "tiny" when a sale starts on fresh tables, the planner would scan and hash
// whole tables instead. The timeouts free the locks of a frozen process, and end
// a statement before its caller gives up and its slot is reused.
const sessionSettings = `
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
	SET plan_cache_mode = force_generic_plan; SET default_transaction_isolation = 'read committed';
	SET statement_timeout = '8s'; SET idle_in_transaction_session_timeout = '5s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

const (
	connectTimeout = 5 * time.Second
	// The backend's cap bounds the connections; these only keep them open between batches.
	maxIdleConnections = 256
	maxIdleTime        = time.Minute
	// maxAttempts covers two transactions that create the same product.
	maxAttempts = 4
)

// Postgres is the inventory in PostgreSQL.
type Postgres struct {
	Store
	config       pgx.ConnConfig
	knownHorizon atomic.Int64
}

// OpenPostgres prepares connections to the database at url. It does not connect.
func OpenPostgres(url string) (*Postgres, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// pgx's own message repeats the URL.
		return nil, errors.New("the database URL is not of the form postgres://user:password@host:5432/name")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "cartq"
	}
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}))
	db.SetMaxIdleConns(maxIdleConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	p := &Postgres{config: *config}
	p.Store = Store{reader: db, dialect: p}
	return p, nil
}

// DB is the connection pool, for the document store.
func (p *Postgres) DB() *sql.DB { return p.reader }

// Close closes the connections.
func (p *Postgres) Close() error { return p.reader.Close() }

// Migrate makes or migrates the tables. Several instances may run it at once.
func (p *Postgres) Migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations/postgres")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 60))
	if err != nil {
		return err
	}
	// On connections without sessionSettings: a migration may scan a table, and take long.
	db := stdlib.OpenDB(p.config)
	defer db.Close()
	return schema.Migrate(ctx, db, goose.DialectPostgres, files, versionTable, goose.WithSessionLocker(locker))
}

func (p *Postgres) transact(ctx context.Context, scope rules.Scope, work func(schema.Querier) error) (err error) {
	for range maxAttempts {
		err = p.transactOnce(ctx, scope, work)
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if !ok || !slices.Contains([]string{pgerrcode.UniqueViolation, pgerrcode.DeadlockDetected}, failure.Code) {
			break
		}
	}
	return err
}

func (p *Postgres) transactOnce(ctx context.Context, scope rules.Scope, work func(schema.Querier) error) error {
	tx, err := p.reader.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollBack(tx)
	if err := exec(ctx, tx, "CALL cartq_lock($1, $2)", scope.Users, len(scope.HoldersOf) > 0); err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

func (p *Postgres) snapshot(ctx context.Context) (*sql.Tx, error) {
	tx, err := p.reader.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if err := exec(ctx, tx, "SET LOCAL statement_timeout = '10min'"); err != nil {
		rollBack(tx)
		return nil, err
	}
	return tx, nil
}

func (*Postgres) forUpdate() string { return " FOR NO KEY UPDATE" }
func (*Postgres) position() string  { return "strpos" }
func (*Postgres) cartRow() string   { return "1" }

func (*Postgres) in(column string, values []string) (string, []any) {
	return column + " = ANY($1)", []any{values}
}

func (p *Postgres) cartsOf(userIDs []string) (string, []any) { return p.in("user_id", userIDs) }
func (*Postgres) eventsOf(string) (string, []any)            { return "user_id <> ''", nil }

// outcomesOf does not search for requests that are newer than every outcome, as
// most of the busiest shard's are.
func (*Postgres) outcomesOf(requests []cart.Request) (string, []any) {
	return `(accepted_at, nonce) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[]) AS wanted (at, nonce)
		WHERE at <= (SELECT max(accepted_at) FROM cartq_outcomes))`, []any{
			column(requests, func(r *cart.Request) int64 { return outcomeTime(r.AcceptedAt) }),
			column(requests, func(r *cart.Request) int64 { return r.Nonce }),
		}
}

func (*Postgres) stockRestorer(context.Context, schema.Querier) (func(*rules.Product), error) {
	return func(*rules.Product) {}, nil
}

// outcomeTime is part of an outcome's key, so it keeps only the milliseconds,
// which every status store and queue preserves.
func outcomeTime(acceptedAt time.Time) int64 { return micros(acceptedAt.Truncate(time.Millisecond)) }

func (*Postgres) deleteCart(ctx context.Context, q schema.Querier, c *rules.Cart) error {
	return exec(ctx, q, "DELETE FROM cartq_carts WHERE user_id = $1", c.UserID)
}

func (*Postgres) deleteEvents(ctx context.Context, q schema.Querier, through int64) error {
	return exec(ctx, q, "DELETE FROM cartq_events WHERE id <= $1", through)
}

func (p *Postgres) trimOutcomes(ctx context.Context, before time.Time) (more bool, err error) {
	result, err := p.reader.ExecContext(ctx, `DELETE FROM cartq_outcomes WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM cartq_outcomes WHERE accepted_at < $1 LIMIT $2 FOR UPDATE SKIP LOCKED))`, micros(before), trimRows)
	if err != nil {
		return false, err
	}
	deleted, err := result.RowsAffected()
	return deleted == trimRows, err
}

func (p *Postgres) horizon(ctx context.Context) (int64, error) {
	known := p.knownHorizon.Load()
	horizon, err := schema.Value[int64](ctx, p.reader, "SELECT cartq_event_horizon($1)", known)
	if err == nil {
		p.knownHorizon.CompareAndSwap(known, horizon)
	}
	return horizon, err
}
