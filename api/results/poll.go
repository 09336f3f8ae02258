package results

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/pause"
)

const (
	// parallelPolls of a lane run at once, so that one slow reply does not hold up everybody.
	parallelPolls = 4
	pollTimeout   = 5 * time.Second
	// A request is polled again after a quarter of its age, up to
	// slowestPoll. So a long queue costs few reads, and they add little to the wait.
	pollBackoffShare = 4
	slowestPoll      = time.Second
	// The first poll waits until the request is nearly as old as the quickest result
	// of late, as an earlier read would find nothing. "Nearly" lets that age fall
	// again, and longestFirstPause bounds what a bad guess costs.
	nearly            = 0.8
	lately            = 500 * time.Millisecond
	longestFirstPause = 500 * time.Millisecond
	// longestPause is how often a request is polled while a backlog is ahead of it.
	longestPause = 3 * time.Second
)

// poller reads the watched status items in shared batches.
type poller struct {
	statuses cart.Statuses
	interval time.Duration
	epoch    time.Time // polls are aligned from it
	warn     func(doing string, err error)

	mu       sync.Mutex // guards the fields below, and those of each watch
	watches  map[*watch]struct{}
	quickest map[cart.Lane]sighting
}

type watch struct {
	id                         string
	lane                       cart.Lane
	acceptedAt, turnAt, pollAt time.Time
}

// sighting is a request that was seen to be final, at some age.
type sighting struct {
	at  time.Time
	age time.Duration
}

// Polling is the Source that reads each watched status item, at most once an interval.
func Polling(statuses cart.Statuses, interval time.Duration, log *slog.Logger) Source {
	return &poller{
		statuses: statuses, interval: interval, epoch: time.Now(), warn: warner(log),
		watches: map[*watch]struct{}{}, quickest: map[cart.Lane]sighting{},
	}
}

func (*poller) Grace() time.Duration { return 0 }

func (*poller) MayExist(string) bool { return true }

func (p *poller) Watch(request *cart.Acceptance, turnAt time.Time) func() {
	now := time.Now()
	w := &watch{id: request.ID, lane: request.Lane, acceptedAt: request.AcceptedAt, turnAt: turnAt}
	p.mu.Lock()
	defer p.mu.Unlock()
	var delay time.Duration
	if seen := p.quickest[w.lane]; now.Sub(seen.at) < lately {
		delay = time.Duration(nearly*float64(seen.age)) - now.Sub(request.AcceptedAt)
	}
	p.pollAfter(w, now, min(delay, longestFirstPause))
	p.watches[w] = struct{}{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.watches, w)
	}
}

// Run polls the lanes apart, so that a crowd in one does not hold up the other's results.
func (p *poller) Run(ctx context.Context, tell func([]cart.StatusItem)) {
	var lanes sync.WaitGroup
	defer lanes.Wait()
	for _, lane := range cart.Lanes {
		lanes.Go(func() {
			var reads errgroup.Group
			reads.SetLimit(parallelPolls)
			for pause.For(ctx, p.tick()-time.Since(p.epoch)%p.tick()) == nil {
				for ids := range slices.Chunk(p.due(time.Now(), lane), cart.MaxBatchRequests) {
					reads.Go(func() error { tell(p.read(ctx, ids)); return nil })
				}
			}
			_ = reads.Wait() // no read returns an error
		})
	}
}

func (p *poller) tick() time.Duration { return p.interval / 4 }

// due returns the IDs to poll now, and sets their next poll.
func (p *poller) due(now time.Time, lane cart.Lane) (ids []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.watches {
		if w.lane == lane && !now.Before(w.pollAt) {
			ids = append(ids, w.id)
			p.pollAfter(w, now, min(now.Sub(w.acceptedAt)/pollBackoffShare, slowestPoll))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (p *poller) pollAfter(w *watch, now time.Time, delay time.Duration) {
	delay = max(delay, p.interval, min(w.turnAt.Sub(now), longestPause))
	// A longer delay is rounded more coarsely, so that such polls coincide and share a call.
	grain := p.tick()
	for 4*grain <= delay {
		grain *= 2
	}
	// Time.Truncate would use the wall clock, which can jump.
	w.pollAt = p.epoch.Add((now.Sub(p.epoch) + delay).Truncate(grain))
}

// read polls once, and notes the age of each lane's quickest result.
func (p *poller) read(ctx context.Context, ids []string) []cart.StatusItem {
	call, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	items, err := p.statuses.Get(call, ids)
	if ctx.Err() == nil {
		p.warn("poll statuses", err)
	}
	now := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range items {
		seen, age := p.quickest[items[i].Lane], now.Sub(items[i].AcceptedAt)
		if items[i].Status.Final() && (age < seen.age || now.Sub(seen.at) >= lately/2) {
			p.quickest[items[i].Lane] = sighting{now, age}
		}
	}
	return items
}
