package primary_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"cartq/localstack"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/postgres/primary"
	"cartq/pkg/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string) *sql.DB {
	db := sql.OpenDB(must(primary.NewConnector(url, "SET statement_timeout = '77s'")))
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestConnectionsFollowThePrimary(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pair := must(localstack.StartPostgresPair(ctx))
	t.Cleanup(func() { check(t, pair.Stop()) })
	// The standby is listed first, and the URL would accept it.
	db := open(t, must(pair.NewDatabase(ctx))+"&target_session_attrs=any")
	must(db.ExecContext(ctx, "CREATE TABLE sold AS SELECT 1 AS n"))
	port := func() string {
		port, _ := schema.Value[string](ctx, db, "SHOW port")
		return port
	}

	t.Run("from one that is demoted, though they only read", func(t *testing.T) {
		before := port()
		check(t, pair.Primary.Set(ctx, "default_transaction_read_only", "on"))
		check(t, pair.Promote(ctx))
		carttest.Eventually(t, "reads go to the new primary", func() bool { now := port(); return now != before && now != "" })
		must(db.ExecContext(ctx, "INSERT INTO sold VALUES (2)"))
		check(t, pair.Replicate(ctx))
	})

	t.Run("from one that never answers again, ending the calls that wait for it", func(t *testing.T) {
		conn := must(db.Conn(ctx))
		defer conn.Close()
		lost := pair.Primary
		defer func() { check(t, lost.Crash()) }()
		check(t, lost.Freeze(ctx))
		hung := make(chan error, 1)
		go func() { hung <- conn.PingContext(ctx) }()
		check(t, pair.Promote(ctx))
		carttest.Eventually(t, "the call ends", func() bool { return len(hung) > 0 })
		if <-hung == nil {
			t.Error("the frozen server answered")
		}
		must(db.ExecContext(ctx, "INSERT INTO sold VALUES (3)"))
		if sum := must(schema.Value[int](ctx, db, "SELECT sum(n) FROM sold")); sum != 6 {
			t.Errorf("the rows sum to %d, not 6", sum)
		}
	})
}

func TestOnlyAPoolerThatKeepsSessionsIsUsed(t *testing.T) {
	t.Parallel()
	server := must(localstack.StartPostgres(t.Context()))
	t.Cleanup(func() { check(t, server.Stop()) })
	for settings, refused := range map[string]bool{
		"pool_mode=session":                          false,
		"pool_mode=transaction":                      true,
		"pool_mode=transaction server_round_robin=1": true,
		"pool_mode=transaction default_pool_size=1":  true,
		"pool_mode=statement":                        true,
	} {
		t.Run(settings, func(t *testing.T) {
			ctx := t.Context()
			pooler := must(localstack.StartPgBouncer(ctx, server, strings.Fields(settings)...))
			defer func() { check(t, pooler.Stop()) }()
			url := pooler.Through(must(server.NewDatabase(ctx)))
			neighbour := must(pgx.Connect(ctx, url+"&default_query_exec_mode=simple_protocol"))
			defer neighbour.Close(context.Background())

			timeout, err := schema.Value[string](ctx, open(t, url), "SHOW statement_timeout")
			if refused && (!errors.Is(err, schema.ErrRefused) || !strings.Contains(err.Error(), "pool_mode=session")) || !refused && timeout != "77s" {
				t.Errorf("got %q, %v", timeout, err)
			}
			for range 8 {
				if check(t, neighbour.QueryRow(ctx, "SHOW statement_timeout").Scan(&timeout)); timeout != "0" {
					t.Fatalf("another client of the pool has statement_timeout = %s", timeout)
				}
			}
		})
	}
}

func TestABadURLIsNotRepeated(t *testing.T) {
	if _, err := primary.NewConnector("postgres://u:secret@host:port/db", ""); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
