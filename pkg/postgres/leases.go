package postgres

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/schema"
)

const (
	// beatInterval goes with the lease of cartq_heartbeat, which lasts seven of them.
	beatInterval = 250 * time.Millisecond
	beatTimeout  = 2 * time.Second
	// slotPatience is how long a heartbeat waits for a slot before it goes without.
	// Every slot may be waiting for the locks that it is about to free.
	slotPatience = 100 * time.Millisecond
)

// Consume implements cart.Consumer: it reads the shards that are this instance's
// share, and gives them up when ctx ends.
func (s *Store) Consume(ctx context.Context, handle func(context.Context, cart.Delivery) error) error {
	if !s.awaitJoin(ctx) {
		return nil
	}
	defer s.leave(context.WithoutCancel(ctx))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var readers sync.WaitGroup
	stops := map[string]context.CancelFunc{}
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()

	// The heartbeats go on until the last reader has stopped, or the others would end its transactions.
	for ; ctx.Err() == nil || len(s.reading()) > 0; <-ticker.C {
		leased, err := s.beat(context.WithoutCancel(ctx), ctx.Err() == nil && s.config.Slots.HasShare())
		if s.warn(ctx, "renew the leases", err); err != nil {
			continue
		}
		s.announceMissed()
		for name, sh := range s.shards {
			switch {
			case !slices.Contains(leased, name) && sh.reading.Load():
				stops[name]()
			case slices.Contains(leased, name) && sh.reading.CompareAndSwap(false, true):
				reading, stop := context.WithCancel(ctx)
				stops[name] = stop
				readers.Go(func() {
					defer sh.reading.Store(false)
					defer stop()
					if err := (&reader{Store: s, shard: sh}).run(reading, handle); reading.Err() == nil {
						fail(err)
					}
				})
			}
		}
	}
	readers.Wait()
	return context.Cause(ctx)
}

func (s *Store) reading() (shards []string) {
	for name, sh := range s.shards {
		if sh.reading.Load() {
			shards = append(shards, name)
		}
	}
	return shards
}

// beat says that this instance lives, and returns the shards that it is to read.
func (s *Store) beat(ctx context.Context, consuming bool) (leased []string, err error) {
	renew := func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, beatTimeout)
		defer cancel()
		leased, err = s.renew(ctx, consuming)
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, slotPatience)
	defer cancel()
	if err = s.inSlot(waiting, renew); errors.Is(err, batch.ErrFull) {
		err = renew(ctx)
	}
	return leased, err
}

func (s *Store) renew(ctx context.Context, consuming bool) (leased []string, err error) {
	keys, err := json.Marshal(s.keyDigests())
	if err != nil {
		return nil, err
	}
	err = schema.Each(ctx, s.db, func(rows *sql.Rows) error {
		leased = append(leased, "")
		return rows.Scan(&leased[len(leased)-1])
	}, "SELECT * FROM cartq_heartbeat($1, $2, $3, $4, $5, $6)",
		s.db.instance, s.config.Name, string(keys), consuming, slices.Sorted(maps.Keys(s.shards)), s.reading())
	return leased, err
}

// leave lets the others take this instance's shards at their next heartbeat.
func (s *Store) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	_, _ = s.announcements.Do(ctx, nil) // this only waits for those before it
	// If this fails the leases lapse by themselves.
	_, _ = s.db.ExecContext(ctx, `DELETE FROM cartq_instances USING pg_advisory_xact_lock(1667330677, 0) WHERE id = $1`, s.db.instance)
}
