package admission

import (
	"context"
	"slices"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
)

const (
	// requestFetchTimeout is short, because a request can simply be queued when
	// there is no reading for it.
	requestFetchTimeout = 300 * time.Millisecond
	// batchFetchWait is all that a batch waits for readings, as that delays each of its requests.
	batchFetchWait   = 25 * time.Millisecond
	pageFetchTimeout = 3 * time.Second
	// restAfterFailure keeps callers from hammering a backend that fails fast.
	restAfterFailure = 200 * time.Millisecond

	demandsPerFetch = 1024
	waitingDemands  = 16 * demandsPerFetch
)

// demand asks for readings taken no earlier than since, and in epoch or later.
type demand struct {
	skus  []string
	since time.Time
	epoch uint64
}

func (d demand) metBy(r *reading) bool {
	return r != nil && r.epoch >= d.epoch && !r.at.Before(d.since)
}

// cached returns the readings that meet a demand, and nil for the others.
func (s *Stock) cached(want demand) (readings []*reading, complete bool) {
	readings, complete = make([]*reading, len(want.skus)), true
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, sku := range want.skus {
		if p, _ := s.products.Get(sku); p != nil && want.metBy(p.reading) {
			readings[i] = p.reading
		} else {
			complete = false
		}
	}
	return readings, complete
}

func (s *Stock) store(readings map[string]*reading) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for sku, r := range readings {
		if p := s.product(sku); p.reading == nil || !r.at.Before(p.reading.at) {
			p.reading = r
		}
	}
}

// fetcher meets demands one batch at a time. Those that arrive during a fetch
// mostly find its readings good enough, and cost no other.
type fetcher struct {
	stock   *Stock
	backend cart.Backend

	failure  error
	failedAt time.Time
}

func newFetcher(stock *Stock, backend cart.Backend, timeout time.Duration) *batch.Batcher[demand, []*reading] {
	f := &fetcher{stock: stock, backend: backend}
	return batch.New(batch.Limits{Size: demandsPerFetch, Waiting: waitingDemands, InFlight: 1, Timeout: timeout}, f.meet)
}

func (f *fetcher) meet(ctx context.Context, demands []demand) ([][]*reading, error) {
	answers := make([][]*reading, len(demands))
	var missing []string
	for i, want := range demands {
		answers[i], _ = f.stock.cached(want)
		for k, r := range answers[i] {
			if r == nil {
				missing = append(missing, want.skus[k])
			}
		}
	}
	slices.Sort(missing)
	fetched, err := f.fetch(ctx, slices.Compact(missing))
	if err != nil {
		return nil, err
	}
	for i, want := range demands {
		for k, r := range answers[i] {
			if r == nil {
				answers[i][k] = fetched[want.skus[k]]
			}
		}
	}
	return answers, nil
}

func (f *fetcher) fetch(ctx context.Context, skus []string) (map[string]*reading, error) {
	if len(skus) > 0 && time.Since(f.failedAt) < restAfterFailure {
		return nil, f.failure
	}
	readings := make(map[string]*reading, len(skus))
	for chunk := range slices.Chunk(skus, cart.MaxItems) {
		at, epoch := time.Now(), f.stock.epoch.Load()
		state, err := f.backend.State(ctx, chunk)
		if err != nil {
			f.failure, f.failedAt = err, time.Now()
			return nil, err
		}
		for _, sku := range chunk {
			readings[sku] = &reading{Availability: cart.Availability{SKU: sku}, ownProcedure: state.OwnProcedure, at: at, epoch: epoch}
		}
		for _, availability := range state.Availability {
			if r := readings[availability.SKU]; r != nil {
				r.Availability, r.known = availability, true
			}
		}
	}
	f.stock.store(readings)
	return readings, nil
}
