package main

import (
	"context"
	"errors"

	"cartq/pkg/solo"
	"cartq/pkg/sqlite"
	"cartq/storedproc/inventory"
	"cartq/storedproc/store/cassandra"
	sqlitestore "cartq/storedproc/store/sqlite"
)

// serveFromFolder keeps the queue in the data folder, and the inventory too unless
// it is the shop's own or in Cassandra.
func (c *serveCmd) serveFromFolder(ctx context.Context, start func() (*server, inventory.Config, error)) (err error) {
	// A stop during start-up waits for it: a half-done start is no failure to report.
	starting := context.WithoutCancel(ctx)
	db, err := sqlite.Open(starting, c.Data)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	s, config, err := start()
	if err != nil {
		return err
	}

	q := &queueing{documents: sqlite.NewDocuments(db), alone: true}
	var outcomes sqlite.Outcomes
	if c.databaseFlags == (databaseFlags{}) {
		store, err := sqlitestore.Open(starting, db)
		if err != nil {
			return err
		}
		config.Store, config.Documents, config.Instance, outcomes = store, q.documents, "serve", store
	} else {
		database, err := c.open(starting, &config, true)
		if err != nil {
			return err
		}
		defer database.Close()
		guard := solo.New(config.Documents, config.Instance)
		defer guard.Release(starting)
		config.Migrate = inTurn(config.Migrate, guard.Acquire)
		q.tasks = append(q.tasks, func(ctx context.Context) error { return guard.Keep(ctx, q.Do) })
	}

	statuses, err := sqlite.NewStatuses(starting, db, c.StatusRetention, outcomes)
	if err != nil {
		return err
	}
	queue := sqlite.NewQueue(statuses.Pending())
	if keyspace, ok := config.Store.(*cassandra.Store); ok {
		queue.Gather = keyspace.AwaitApplied
	}
	q.statuses, q.mayExist, q.publisher, q.consumer = statuses, statuses.MayExist, queue, queue
	q.tasks = append(q.tasks, func(ctx context.Context) error { return db.Run(ctx, statuses, s.log) })
	return c.runRoles(ctx, s, q, config)
}
