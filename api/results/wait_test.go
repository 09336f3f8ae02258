package results

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/batch"
	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

// store is status items in memory, so that a wait can run on a fake clock.
type store struct {
	cart.Statuses
	items sync.Map
}

func (s *store) Get(_ context.Context, ids []string) ([]cart.StatusItem, error) {
	items := make([]cart.StatusItem, len(ids))
	for i, id := range ids {
		if item, found := s.items.Load(id); found {
			items[i] = item.(cart.StatusItem)
		}
	}
	return items, nil
}

func (s *store) UpdateIfQueuing(_ context.Context, items []cart.StatusItem) ([]cart.StatusItem, error) {
	return s.put(items...), nil
}

func (s *store) put(items ...cart.StatusItem) []cart.StatusItem {
	for _, item := range items {
		s.items.Store(item.ID, item)
	}
	return items
}

func request(id string, timeout time.Duration) cart.Acceptance {
	return cart.Acceptance{ID: id, Nonce: 1, Lane: cart.Hot, AcceptedAt: time.Now(), Deadline: time.Now().Add(timeout)}
}

func start(t *testing.T, source Source, statuses cart.Statuses) *Results {
	instance := cluster.New(cluster.Config{Alone: true})
	r := New(Config{
		Source: source, Statuses: statuses, Cluster: instance, Backlog: cluster.NewBacklog(instance, time.Minute), MaxWaiting: 10,
		Observe: func(time.Time, []cart.StatusItem) {}, Limits: batch.Limits{Size: 10, Waiting: 10, InFlight: 1, Timeout: time.Second},
	})
	go r.Run(t.Context())
	return r
}

// await waits up to 30 s for some requests, and returns their statuses and how long that took.
func await(t *testing.T, r *Results, ids ...string) (statuses []cart.Status, took time.Duration) {
	began, wait := time.Now(), r.NewWait(30*time.Second, nil)
	defer wait.Close()
	var all []*Result
	for _, id := range ids {
		all = append(all, &Result{ID: id})
	}
	wait.Find(t.Context(), all)
	wait.Await(t.Context(), all)
	for _, result := range all {
		statuses = append(statuses, result.Item.Status)
	}
	return statuses, time.Since(began)
}

func TestOneWaitEndsWithTheLastOfItsResults(t *testing.T) {
	for _, polling := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s, source := &store{}, InProcess(nil)
			if polling {
				source = Polling(s, interval, slog.Default())
			}
			r, slow := start(t, source, s), request("slow", time.Minute)
			s.put(request("done", time.Minute).Decided(cart.Outcome{}), request("lost", time.Second).Queued(), slow.Queued())
			time.AfterFunc(2*time.Second, func() {
				if decided := s.put(slow.Decided(cart.Outcome{Reason: cart.SoldOut})); !polling {
					r.Tell(decided)
				}
			})
			got, took := await(t, r, "done", "unknown", "slow", "lost", "slow")
			if !slices.Equal(got, []cart.Status{cart.Succeeded, "", cart.Rejected, cart.TimedOut, cart.Rejected}) || took < 2*time.Second || took > 3*time.Second {
				t.Errorf("polling %v: %q after %s", polling, got, took)
			}
			if len(r.expected) != 0 || r.count != 0 {
				t.Errorf("left behind: %v", r.expected)
			}
		})
	}
}

func TestRecheckFindsAMissedResultAndAnotherNonceIsIgnored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ours := &store{}, request("id", time.Minute)
		r, earlierUse := start(t, InProcess(nil), s), ours
		earlierUse.Nonce++
		s.put(ours.Queued())
		time.AfterFunc(time.Second, func() { r.Tell([]cart.StatusItem{earlierUse.Expired(time.Now())}) })
		time.AfterFunc(2*time.Second, func() {
			s.put(ours.Decided(cart.Outcome{}))
			r.Recheck()
		})
		if got, took := await(t, r, "id"); got[0] != cart.Succeeded || took != 2*time.Second {
			t.Errorf("%q after %s", got, took)
		}
	})
}

// countedReads counts how often each request is read.
type countedReads struct {
	*store
	mu    sync.Mutex
	reads map[string]int
}

func (c *countedReads) Get(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range ids {
		c.reads[id]++
	}
	return c.store.Get(ctx, ids)
}

func TestAResultThatHasComeCostsNoMoreReads(t *testing.T) {
	for _, polling := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			s, source := &countedReads{store: &store{}, reads: map[string]int{}}, InProcess(nil)
			if polling {
				source = Polling(s, interval, slog.Default())
			}
			r, quick := start(t, source, s), request("quick", time.Minute)
			s.put(quick.Queued(), request("slow", time.Minute).Queued())
			all, readsThen := []*Result{{ID: "quick"}, {ID: "slow"}}, 0
			time.AfterFunc(time.Second, func() { r.Tell(s.put(quick.Decided(cart.Outcome{}))) })
			wait := r.NewWait(10*time.Second, func() {
				synctest.Wait()
				s.mu.Lock()
				defer s.mu.Unlock()
				if !all[0].IsOpen() && readsThen == 0 {
					readsThen = s.reads["quick"]
				}
			})
			defer wait.Close()
			wait.Find(t.Context(), all)
			wait.Await(t.Context(), all)
			synctest.Wait()
			s.mu.Lock()
			defer s.mu.Unlock()
			// Without polling, the slow one is read at the start and at the end.
			if s.reads["quick"] != readsThen || !polling && s.reads["slow"] != 2 {
				t.Errorf("polling %t: %v reads, %d of them before the quick one came", polling, s.reads, readsThen)
			}
		})
	}
}

func TestASleepWhileStoredEndsOnAnyNewsAndCountsTowardsTheLimit(t *testing.T) {
	for name, c := range map[string]struct {
		news   func(*Results, *Wait, *store, cart.Acceptance)
		status cart.Status
		slept  time.Duration
		took   time.Duration
	}{
		"a result": {func(r *Results, _ *Wait, s *store, a cart.Acceptance) { r.Tell(s.put(a.Decided(cart.Outcome{}))) }, cart.Succeeded, time.Second, time.Second},
		"a missed result": {func(r *Results, _ *Wait, s *store, a cart.Acceptance) {
			s.put(a.Decided(cart.Outcome{}))
			r.Recheck()
		}, cart.Succeeded, time.Second, time.Second},
		"a wake":  {func(_ *Results, w *Wait, _ *store, _ cart.Acceptance) { w.Wake() }, cart.IsQueuing, time.Second, 5 * time.Second},
		"nothing": {func(*Results, *Wait, *store, cart.Acceptance) {}, cart.IsQueuing, 5 * time.Second, 5 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			statuses, accepted, began := new(store), request("a", time.Minute), time.Now()
			r := start(t, InProcess(nil), statuses)
			wait, result := r.NewWait(5*time.Second, nil), &Result{ID: accepted.ID}
			defer wait.Close()
			wait.Expect(result)
			queued := statuses.put(accepted.Queued())[0]
			time.AfterFunc(time.Second, func() { c.news(r, wait, statuses, accepted) })
			wait.SleepWhileStored(t.Context(), time.Minute)
			slept := time.Since(began)
			result.Item = queued
			wait.Await(t.Context(), []*Result{result})
			if took := time.Since(began); result.Item.Status != c.status || slept != c.slept || took != c.took {
				t.Errorf("with %s it slept for %s, and was %s after %s", name, slept, result.Item.Status, took)
			}
		})
	}
}
