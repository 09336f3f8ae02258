package cluster

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

// lane simulates one shard between an API and a worker, in steps of 50 ms.
type lane struct {
	api        *Backlog
	worker     Progress
	queue      []cart.StatusItem
	stopWorker func()
}

const stepsPerSecond = 20

func (l *lane) accept(requests int) {
	for range requests {
		l.queue = append(l.queue, cart.Acceptance{AcceptedAt: time.Now()}.Decided(cart.Outcome{}))
	}
	l.api.Accepted(time.Now(), cart.Hot, requests)
}

// flow runs for some seconds, and returns the longest wait that was estimated.
func (l *lane) flow(seconds, offered, capacity int) (longest time.Duration) {
	report := func() {
		var oldest time.Time
		if len(l.queue) > 0 {
			oldest = l.queue[0].AcceptedAt
		}
		l.worker.Holding(time.Now(), cart.Hot, "shard", len(l.queue), oldest)
	}
	for range seconds * stepsPerSecond {
		l.accept(offered / stepsPerSecond)
		report()
		time.Sleep(time.Second / stepsPerSecond)
		if n := min(len(l.queue), capacity/stepsPerSecond); n > 0 {
			l.worker.Decided(time.Now(), cart.Hot, l.queue[:n])
			l.queue = l.queue[n:]
		}
		report()
		longest = max(longest, l.wait())
	}
	return longest
}

func (l *lane) wait() time.Duration { return l.api.Wait(time.Now(), cart.Hot, time.Now()) }

func inBothLayouts(t *testing.T, test func(*testing.T, *lane)) {
	for name, alone := range map[string]bool{"one process": true, "split": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cfg := Config{Documents: &carttest.MemoryDocuments{}, Alone: alone}
				api := New(cfg)
				worker := api
				if !alone {
					worker = New(cfg)
				}
				working, stop := context.WithCancel(t.Context())
				l := &lane{api: NewBacklog(api, 10*time.Second), worker: NewProgress(worker), stopWorker: stop}
				if !alone {
					go func() { _ = worker.Run(working) }()
					time.Sleep(SyncInterval / 2)
				}
				go func() { _ = api.Run(t.Context()) }()
				test(t, l)
			})
		})
	}
}

func TestWaitFollowsTheBacklog(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, l *lane) {
		l.flow(4, 300, 100)
		// 800 are left, at 100 a second.
		if wait := l.wait(); wait < 6500*time.Millisecond || wait > 8500*time.Millisecond {
			t.Errorf("wait = %v, want about 8 s", wait)
		}
		if wait := l.api.Wait(time.Now(), cart.Hot, l.queue[200].AcceptedAt); wait < time.Second || wait > 3*time.Second {
			t.Errorf("wait of the 200th = %v, want about 2 s", wait)
		}
		if wait := l.api.Wait(time.Now(), cart.Normal, time.Now()); wait != 0 {
			t.Errorf("wait in the other lane = %v", wait)
		}
		l.flow(10, 0, 100)
		if wait := l.wait(); wait != 0 {
			t.Errorf("wait = %v once drained", wait)
		}
	})
}

func TestNoEstimateFromAWorkerThatKeptUp(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, l *lane) {
		for _, quiet := range []int{0, 5} { // from a cold start, and after a trickle
			l.flow(quiet, 20, 5000)
			l.accept(20_000)
			if longest := l.flow(6, 0, 5000); longest > 4*time.Second {
				t.Errorf("estimated %v for a burst that drains in 4 s", longest)
			}
		}
	})
}

func TestNoEstimateInAPauseOrFromADeadWorker(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, l *lane) {
		l.flow(3, 300, 100)
		l.flow(3, 300, 0)
		if wait := l.wait(); wait != 0 {
			t.Errorf("wait = %v in a pause", wait)
		}
		if load := l.api.Live(time.Now()).Lanes[0]; load.Backlog < 1400 || load.Backlog > 1500 {
			t.Errorf("load = %+v, want a backlog of about 1,500", load)
		}
		if longest := l.flow(1, 0, 1000); longest > 2*time.Second {
			t.Errorf("estimated %v after the pause, for what drains in 1.5 s", longest)
		}
		l.flow(3, 300, 100)
		l.stopWorker()
		time.Sleep(peerTimeout + time.Second)
		if wait := l.wait(); wait != 0 {
			t.Errorf("wait = %v from a worker that has gone", wait)
		}
	})
}

func TestLiveSumsInstances(t *testing.T) {
	inBothLayouts(t, func(t *testing.T, l *lane) {
		l.flow(5, 100, 1000)
		l.api.in.Answered(time.Now(), Early, 7)
		time.Sleep(2 * time.Second)
		live := l.api.Live(time.Now())
		var accepted, succeeded, early int64
		for _, second := range live.Seconds {
			accepted, succeeded, early = accepted+second.Accepted, succeeded+second.Succeeded, early+second.Door
		}
		if accepted != 500 || succeeded != 500 || early != 7 || live.APIInstances != 1 || live.WorkerInstances != 1 {
			t.Errorf("%d accepted, %d succeeded, %d early, %d APIs, %d workers", accepted, succeeded, early, live.APIInstances, live.WorkerInstances)
		}
		if p99 := live.Latency.P99Ms; p99 < 44 || p99 > 56 {
			t.Errorf("p99 = %v ms, want about 50", p99)
		}
	})
}
