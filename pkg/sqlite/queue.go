package sqlite

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
)

// maxQueuedItems is above what Statuses lets be pending, so that only retries
// of requests that are queued already can meet it.
const maxQueuedItems = 2 * maxPendingItems

// Queue is the embedded queue: one shard a lane, in memory. What must survive a
// stop is in Statuses, and Statuses.Pending refills it.
type Queue struct {
	// Gather is called before each delivery is taken. While it waits, more requests join that.
	Gather func()
	lanes  map[cart.Lane]*shard
}

type shard struct {
	arrived chan struct{} // holds a token while there may be requests

	mu       sync.Mutex
	requests []cart.Request
	items    int
	spare    []cart.Request // the last delivery's slice, to use again
}

// NewQueue returns a queue that holds the given requests.
func NewQueue(pending []cart.Request) *Queue {
	q := &Queue{Gather: func() {}, lanes: map[cart.Lane]*shard{}}
	for _, lane := range cart.Lanes {
		q.lanes[lane] = &shard{arrived: make(chan struct{}, 1)}
	}
	for _, request := range pending {
		q.lanes[request.Lane].add(request)
	}
	return q
}

// Publish implements cart.Publisher.
func (q *Queue) Publish(_ context.Context, lane cart.Lane, requests []cart.Request) error {
	s := q.lanes[lane]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.items >= maxQueuedItems {
		return errors.New("the queue is full")
	}
	s.add(requests...)
	return nil
}

func (s *shard) add(requests ...cart.Request) {
	s.requests = append(s.requests, requests...)
	s.items += countItems(requests)
	s.wake()
}

func (s *shard) wake() {
	select {
	case s.arrived <- struct{}{}:
	default:
	}
}

// Consume implements cart.Consumer.
func (q *Queue) Consume(ctx context.Context, handle func(context.Context, cart.Delivery) error) error {
	var lanes errgroup.Group
	for lane, s := range q.lanes {
		lanes.Go(func() error {
			for ctx.Err() == nil {
				select {
				case <-ctx.Done():
				case <-s.arrived:
					q.Gather()
					if err := s.deliver(ctx, lane, handle); err != nil && ctx.Err() == nil {
						return err
					}
				}
			}
			return nil
		})
	}
	return lanes.Wait()
}

func (s *shard) deliver(ctx context.Context, lane cart.Lane, handle func(context.Context, cart.Delivery) error) error {
	s.mu.Lock()
	taken := s.requests
	s.requests, s.spare = s.spare, nil
	s.mu.Unlock()
	if len(taken) == 0 {
		return nil
	}
	items := countItems(taken)
	err := handle(ctx, cart.Delivery{Lane: lane, Shard: "embedded", Requests: taken})

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.requests = append(taken, s.requests...)
		s.wake()
		return err
	}
	s.items -= items
	if cap(taken) <= 2*cart.MaxBatchRequests {
		clear(taken)
		s.spare = taken[:0]
	}
	return nil
}

// itemsPerRequest weighs a request's fixed part, so that one bound covers both
// many small baskets and a few large ones.
const itemsPerRequest = 10

func weight(request *cart.Request) int { return itemsPerRequest + request.Size() }

func countItems(requests []cart.Request) (items int) {
	for i := range requests {
		items += weight(&requests[i])
	}
	return items
}
