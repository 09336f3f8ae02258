package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/e2e/chaos/checker"
)

// fault breaks something, and returns once it has mended it. It fails if it
// never came into play, so that a run cannot pass by missing.
type fault struct {
	name   string
	inject func(ctx context.Context, d *deployment, random *rand.Rand) error
}

// track is faults that come one after another. Tracks run side by side.
type track struct {
	kinds []fault
	// count is how many to inject; by default, each kind once.
	count int
}

// plan is one run.
type plan struct {
	seed uint64
	// shoppers visit at the same time, until the faults are over and so many
	// requests have been accepted. Those that are answered early do not count.
	shoppers, requests int
	// mostBaskets is how many requests a visit makes at most; by default, eight.
	mostBaskets int
	// patient shoppers wait long in each call. Where results are slow, their polls would swamp the emulator.
	patient bool
	tracks  []track
}

// schedule shuffles the kinds again and again, so that none is left out for long.
func (tr track) schedule(random *rand.Rand) (faults []fault) {
	count := cmp.Or(tr.count, len(tr.kinds))
	for len(faults) < count {
		for _, i := range random.Perm(len(tr.kinds)) {
			faults = append(faults, tr.kinds[i])
		}
	}
	return faults[:count]
}

// run carries out a plan, and returns what the checker finds.
func run(t *testing.T, d *deployment, p plan) checker.Violations {
	t.Helper()
	r := &runner{T: t, plan: p, deployment: d, client: newClient(d), began: time.Now()}
	defer r.client.http.CloseIdleConnections()
	stocked, err := stockShop(t.Context(), r.client)
	check(t, err)

	group, ctx := errgroup.WithContext(t.Context())
	r.tracksLeft.Store(int64(len(p.tracks)))
	for i, tr := range p.tracks {
		group.Go(func() error { return r.inject(ctx, tr, rand.New(rand.NewPCG(p.seed, ^uint64(i)))) })
	}
	for range p.shoppers {
		group.Go(func() error { return r.shop(ctx) })
	}
	group.Go(func() error { return r.holdDraws(ctx) })
	if err := group.Wait(); err != nil {
		t.Fatalf("seed %d: %v", p.seed, err)
	}

	for _, d := range r.draws {
		for _, sku := range d.SKUs {
			stocked[sku] = drawUnits
		}
	}
	askAgain(t.Context(), r.client, r.visits)
	for _, visit := range r.visits {
		stocked.Add(visit.Counted)
	}
	shop, err := inspect(t.Context(), r.client, stocked, r.visits)
	check(t, err)
	shop.Draws = r.draws
	found, results := checker.Check(r.visits, shop), r.results()
	t.Logf("seed %d: %d faults over %d accepted requests and %d draws in %.0f s: %v",
		p.seed, r.faults.Load(), r.accepted.Load(), len(r.draws), time.Since(r.began).Seconds(), results)
	r.checkERP(found)
	if len(found) == 0 && (results["succeeded"] == 0 || results["sold_out"]+results[answeredEarly] == 0) {
		t.Error("the run shows nothing: it did not both sell and sell out")
	}
	return found
}

type runner struct {
	*testing.T
	plan       plan
	deployment *deployment
	client     *client
	began      time.Time

	visitors, accepted, faults, tracksLeft atomic.Int64

	mu     sync.Mutex // guards the fields below
	draws  []checker.Draw
	visits []*checker.Visit
}

// inject spreads a track's faults evenly over the plan's requests.
func (r *runner) inject(ctx context.Context, tr track, random *rand.Rand) error {
	defer r.tracksLeft.Add(-1)
	schedule := tr.schedule(random)
	for i, next := range schedule {
		for due := r.plan.requests * (i + 1) / (len(schedule) + 1); r.accepted.Load() < int64(due); {
			if !sleep(ctx, 10*time.Millisecond) {
				return ctx.Err()
			}
		}
		r.Logf("%6.1fs %7d requests: %s", time.Since(r.began).Seconds(), r.accepted.Load(), next.name)
		if err := next.inject(ctx, r.deployment, random); err != nil {
			return fmt.Errorf("%s: %w", next.name, err)
		}
		r.faults.Add(1)
	}
	return nil
}

func (r *runner) goesOn() bool {
	return r.tracksLeft.Load() > 0 || r.accepted.Load() < int64(r.plan.requests)
}

func (r *runner) shop(ctx context.Context) error {
	for r.goesOn() {
		s := newShopper(r.client, r.plan.seed, int(r.visitors.Add(1)))
		s.patient, s.accepted, s.goesOn = r.plan.patient, &r.accepted, r.goesOn
		if err := cmp.Or(s.visit(ctx, cmp.Or(r.plan.mostBaskets, 8)), ctx.Err()); err != nil {
			return err
		}
		for _, request := range s.Requests {
			if request.ID() == "" && !request.Result().Final() {
				return fmt.Errorf("request %s was never accepted: %v", request.Key, request.Told)
			}
		}
		r.mu.Lock()
		r.visits = append(r.visits, &s.Visit)
		r.mu.Unlock()
	}
	return nil
}

const answeredEarly = "early"

// results counts the requests by how they ended.
func (r *runner) results() map[string]int {
	results := map[string]int{}
	for _, visit := range r.visits {
		for _, request := range visit.Requests {
			result := request.Result()
			if result.ID == "" {
				results[answeredEarly]++
			} else {
				results[cmp.Or(result.Reason, result.Status)]++
			}
		}
	}
	return results
}
