// Package cassandra keeps the inventory in Apache Cassandra or ScyllaDB, for any number
// of backends. CQL has no transaction over several rows, so each batch of updates is an
// entry in a log, which one lightweight transaction commits. README.md has the design.
package cassandra

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Config configures a Store.
type Config struct {
	// URL is cassandra://user:password@host1,host2/keyspace, or the same with scylla://.
	URL string
	// OutcomeRetention and EventRetention set the TTLs.
	OutcomeRetention, EventRetention time.Duration
}

// Store is a store.Store.
type Store struct {
	db        *database
	log       *commitLog
	committer *committer
	updates   *batch.Batcher[*update, error]
	// forgottenBefore hides, in microseconds, the outcomes and answers that only wait for their TTL.
	forgottenBefore atomic.Int64
}

// batchTimeout is as long as the backend gives a transaction.
const batchTimeout = 10 * time.Second

// Open does not connect. Call Connect or Setup before anything else.
func Open(config Config) (*Store, error) {
	db, err := newDatabase(config)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, log: newCommitLog(db)}
	s.committer = &committer{log: s.log, turns: newTurns(s.Documents())}
	s.updates = batch.New(batch.Limits{Size: 128, Waiting: 1 << 16, InFlight: 1, Timeout: batchTimeout}, s.committer.commit)
	return s, nil
}

// Close ends the connections.
func (s *Store) Close() error {
	s.AwaitApplied()
	if session := s.db.session.Load(); session != nil {
		session.Close()
	}
	return nil
}

// AwaitApplied returns once the last commit's rows have been written to the tables. No
// commit is made until then, so a queue that waits for it gets a larger batch at no cost.
func (s *Store) AwaitApplied() {
	s.log.applying.Lock()
	defer s.log.applying.Unlock()
}

// Documents returns the documents that backends share, which are in the same keyspace.
func (s *Store) Documents() cart.Documents { return documents{s.db} }

// UpdatesPerCommit implements store.SharedCommits.
func (*Store) UpdatesPerCommit() int { return 8 }

// IsDamage implements store.Store.
func (*Store) IsDamage(err error) bool { return errors.Is(err, store.ErrUnreadable) }

// Update implements store.Store.
func (s *Store) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	return s.change(ctx, scope, func(t *tx) error {
		state := t.load(scope, s.forgottenBefore.Load())
		if !t.confirm() {
			return nil
		}
		err := rule(state)
		if err == nil && !state.Changes().Empty() {
			t.save(state.Changes())
		}
		return err
	})
}

// Read implements store.Store.
func (s *Store) Read(ctx context.Context, scope rules.Scope) (*rules.State, error) {
	return read(ctx, s, func(t *tx) *rules.State { return t.load(scope, s.forgottenBefore.Load()) })
}

// change commits what work writes. Work that returns an error must have written nothing.
func (s *Store) change(ctx context.Context, scope rules.Scope, work func(*tx) error) error {
	// It waits even if ctx ends, as work must not run after its caller has gone on.
	refusal, err := s.updates.Do(context.WithoutCancel(ctx), &update{ctx: ctx, scope: scope, work: work})
	return cmp.Or(err, refusal)
}

// changeIfNeeded is change for upkeep, which mostly finds nothing to do, and then takes no turn.
func (s *Store) changeIfNeeded(ctx context.Context, work func(*tx)) error {
	needed, err := read(ctx, s, func(t *tx) bool { work(t); return t.changed() })
	if err != nil || !needed {
		return err
	}
	return s.change(ctx, rules.Scope{}, func(t *tx) error { work(t); return nil })
}

// read returns what work finds at one moment of the log. If commits go on meanwhile,
// it runs work again, on the rows that it has and what the commits wrote.
func read[T any](ctx context.Context, s *Store, work func(*tx) T) (found T, err error) {
	v, err := s.log.newView(ctx)
	for moved := true; moved && err == nil; {
		t := newTx(ctx, v)
		if found = work(t); t.err != nil {
			return found, t.err
		}
		moved, err = v.catchUp(ctx)
	}
	return found, err
}

var webhooksRow = record("webhooks")

func (t *tx) webhooks() store.Webhooks {
	if cursors := decoded[store.Webhooks](t, webhooksRow); cursors != nil {
		return *cursors
	}
	return store.Webhooks{}
}

// Webhooks implements store.WebhookCursors.
func (s *Store) Webhooks(ctx context.Context) (store.Webhooks, error) {
	return read(ctx, s, (*tx).webhooks)
}

// UpdateWebhooks implements store.WebhookCursors.
func (s *Store) UpdateWebhooks(ctx context.Context, change func(store.Webhooks) error) error {
	return s.change(ctx, rules.Scope{}, func(t *tx) error {
		cursors := t.webhooks()
		err := change(cursors)
		if err == nil {
			t.put(webhooksRow, t.must(store.Encode(&cursors)))
		}
		return err
	})
}
