package postgres

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// sessionSettings is run on each new connection.
//
// Every query here has an index made for it. When a sale starts on fresh tables the
// statistics say that they are tiny, and the planner would scan and hash them whole
// instead. The timeouts free the locks of a frozen process, and end a statement
// before its caller gives up and its slot is reused.
const sessionSettings = `
	SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off;
	SET plan_cache_mode = force_generic_plan; SET default_transaction_isolation = 'read committed';
	SET statement_timeout = '8s'; SET idle_in_transaction_session_timeout = '5s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

// noticeRestore runs on each new connection, as a restore ends the old ones. It must
// come before the connection writes an event. Before the migration it does nothing.
const noticeRestore = `DO $$ BEGIN
	IF to_regproc('cartq_notice_restore') IS NOT NULL THEN PERFORM cartq_notice_restore(); END IF;
END $$`

const (
	connectTimeout = 5 * time.Second
	// The backend's cap bounds the connections; these only keep them open between batches.
	maxIdleConnections = 256
	maxIdleTime        = time.Minute
)

func parseURL(url string) (*pgx.ConnConfig, error) {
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
	return config, nil
}

func newPool(config *pgx.ConnConfig) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings+";"+noticeRestore)
		return err
	}))
	db.SetMaxIdleConns(maxIdleConnections)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db
}
