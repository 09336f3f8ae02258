package main

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/backend"
	"cartq/pkg/cart"
	"cartq/pkg/drill"
)

// backendAlone calls `cartq storedproc` as workers do: over HTTP, a full batch at
// a time. One worker is a hot shard; several are the normal lane's.
func backendAlone(r *run) {
	for _, workers := range []struct {
		name  string
		count int
	}{{"one worker", 1}, {"two workers", 2}} {
		roles := must(localstack.NewRoles(r.ctx, localstack.RolesOptions{Database: r.agedPostgres()}))
		r.atEnd(roles.Stop)
		check(roles.Setup(r.ctx))
		check(roles.Backends[0].Start(r.ctx))
		s := r.cartq(roles.BackendKey, roles.Backends[0])
		r.stock(oneProduct.Catalog, s)
		inventory := must(backend.New(s.url, s.key))

		r.compare(row{
			Work: "Backend alone on PostgreSQL, one SKU, " + workers.name, Unit: perSecond,
			Must: all(atLeast(8).times("A")), Goal: all(atLeast(16).times("A")),
		}, append([]*server{s}, r.peers(oneProduct, peer.Procedure)...), func(contender *server, d time.Duration) float64 {
			if contender != s {
				return r.flatOut(contender, oneProduct, d)
			}
			var reserved atomic.Int64
			work := func() { reserved.Add(r.reserveFor(inventory, d)) }
			took := timed(func() { together(slices.Repeat([]func(){work}, workers.count)...) })
			return float64(reserved.Load()) / took.Seconds()
		})
	}
}

func (r *run) reserveFor(inventory cart.Backend, d time.Duration) (reserved int64) {
	for start, next := time.Now(), newBatch(); time.Since(start) < d; {
		// Making up shoppers is not the backend's work, so it is done meanwhile.
		batch := next
		together(func() { next = newBatch() }, func() {
			for _, outcome := range must(inventory.Reserve(r.ctx, cart.Hot, batch)) {
				require(outcome == cart.Outcome{}, "a request was not reserved: %+v", outcome)
				reserved++
			}
		})
	}
	return reserved
}

func newBatch() []cart.Request {
	now, items := time.Now().UTC().Truncate(time.Millisecond), oneProduct.items(0, 1)
	batch := make([]cart.Request, cart.MaxBatchRequests)
	for i := range batch {
		user := drill.RandomName()
		batch[i] = cart.Request{Items: items, HotSKU: items[0].SKU, Acceptance: cart.Acceptance{
			ID: cart.RequestID(user, drill.RandomName()), Nonce: 1 + rand.Int64N(1<<62), UserID: user, Source: user,
			Lane: cart.Hot, AcceptedAt: now, Deadline: now.Add(time.Minute),
		}}
	}
	return batch
}
