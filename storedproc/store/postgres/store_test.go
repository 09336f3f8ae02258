package postgres

import (
	"errors"
	"testing"

	"cartq/localstack"
	"cartq/pkg/postgres"
	"cartq/storedproc/store"
	"cartq/storedproc/store/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startServer(t *testing.T) *localstack.Postgres {
	server, err := localstack.StartPostgres(t.Context())
	check(t, err)
	t.Cleanup(func() { check(t, server.Stop()) })
	return server
}

func open(t *testing.T, server *localstack.Postgres) *Store {
	url, urlErr := server.NewDatabase(t.Context())
	db, err := postgres.Open(url, NoticeRestore)
	check(t, errors.Join(urlErr, err))
	t.Cleanup(func() { check(t, db.Close()) })
	s := New(db)
	check(t, s.Migrate(t.Context()))
	return s
}

func TestContract(t *testing.T) {
	server := startServer(t)
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, server) })
}
