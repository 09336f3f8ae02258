package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/postgres"
	"cartq/pkg/sqlite"
	"cartq/storedproc/inventory"
)

// postgresSpacing keeps a busy lane from paying a commit for every few requests.
const postgresSpacing = 8 * time.Millisecond

// postgresGarbageBytes spends what SQLite's cache would on fewer collections. Each one
// delays all of a request's round trips to the database.
const postgresGarbageBytes = 80 << 20

// movedFile, in a data folder, says that its statuses are in PostgreSQL.
const movedFile = "moved-to-postgres"

// movedKinds are the documents that `serve --database` used to keep in its folder.
var movedKinds = []string{"mark", "parked"}

// serveOnPostgres keeps everything in the database, so that instances act as one.
func (c *serveCmd) serveOnPostgres(ctx context.Context, start func() (*server, inventory.Config, error)) error {
	var folder *sqlite.DB
	if _, err := os.Stat(filepath.Join(c.Data, movedFile)); err != nil && sqlite.HasStore(c.Data) {
		// Opened before anything is migrated, which fails while an earlier release runs on it.
		if folder, err = sqlite.Open(context.WithoutCancel(ctx), c.Data); err != nil {
			return err
		}
		defer folder.Close() // it is only read
	}
	s, config, err := start()
	if err != nil {
		return err
	}
	db, err := c.openPostgres(&config)
	if err != nil {
		return err
	}
	defer db.Close()

	q := &queueing{spacing: postgresSpacing, pacer: pacer{extraBytes: postgresGarbageBytes}}
	store := postgres.NewStore(db, postgres.Config{
		Name: config.Instance, Retention: c.StatusRetention, Slots: q, Log: s.log,
		Keys: map[string][]string{storefrontKeyName: c.StorefrontKey.all(), adminKeyName: c.AdminKey.all()},
	})
	q.statuses, q.publisher, q.consumer, q.documents, q.reopened = store, store, store, store.Documents(), store.Reopen
	q.tasks = append(q.tasks, func(ctx context.Context) error { return store.Run(ctx, q.front) })
	// A large folder may take longer than an attempt to migrate is given.
	moveIn := func(context.Context) (err error) {
		if folder != nil {
			if err = c.moveIn(ctx, folder, db, s.log); err == nil {
				folder = nil
			}
		}
		return err
	}
	// The instance gets no slot, and so serves nothing, until these have all been done.
	config.Migrate = inTurn(config.Migrate, moveIn, store.Join)
	return c.runRoles(ctx, s, q, config)
}

// moveIn copies what an earlier release kept in the data folder. It
// leaves the folder's store as it is.
func (c *serveCmd) moveIn(ctx context.Context, folder *sqlite.DB, db *postgres.DB, log *slog.Logger) error {
	var docs []cart.Document
	for _, kind := range movedKinds {
		ofKind, err := sqlite.NewDocuments(folder).List(ctx, kind)
		if err != nil {
			return err
		}
		docs = append(docs, ofKind...)
	}
	log.Info("moving the data folder's statuses, marks and blocks into PostgreSQL", "folder", c.Data)
	moved, err := postgres.MoveIn(ctx, db, folder, docs, c.StatusRetention)
	if err != nil {
		return fmt.Errorf("moving %s into PostgreSQL: %w", c.Data, err)
	}
	log.Info("moved them", "statuses", moved.StatusItems, "undecided", moved.Undecided, "documents", len(docs))
	if moved.Clashes > 0 {
		log.Warn("some idempotency keys had also been sent to another instance, and may have reserved twice; its answers stand", "keys", moved.Clashes)
	}
	return os.WriteFile(filepath.Join(c.Data, movedFile), nil, 0o600)
}
