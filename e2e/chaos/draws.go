package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/e2e/chaos/checker"
)

// One draw follows another all through a run. More entries want each product than it
// has units, even with those that come back, so there is always a line.
const (
	drawUnits, drawEntrants, drawReturns = 3, 24, 3
	drawOpenFor                          = 1500 * time.Millisecond
)

// drawRun is one draw, with its entrants and a script that wants its products.
type drawRun struct {
	*client
	checker.Draw
	path   string
	visits map[string]*checker.Visit
}

func (r *runner) holdDraws(ctx context.Context) error {
	for n := 0; n == 0 || r.goesOn(); n++ {
		id := fmt.Sprint("draw-", n)
		d := &drawRun{client: r.client, path: "/v1/draws/" + id, visits: map[string]*checker.Visit{}}
		d.Draw = checker.Draw{ID: id, SKUs: []string{id + "-S", id + "-L"}, PerSource: 2}
		if err := d.run(ctx, rand.New(rand.NewPCG(r.plan.seed, uint64(n)))); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		r.mu.Lock()
		r.draws = append(r.draws, d.Draw)
		for _, visit := range d.visits {
			r.visits = append(r.visits, visit)
		}
		r.mu.Unlock()
	}
	return nil
}

func (d *drawRun) run(ctx context.Context, random *rand.Rand) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	script, done := &shopper{client: d.client, random: rand.New(rand.NewPCG(random.Uint64(), 0)), Visit: checker.Visit{User: d.ID + "-script"}}, make(chan struct{})
	asking, stop := context.WithCancel(ctx)
	go func() {
		defer close(done)
		for n := 0; sleep(asking, 20*time.Millisecond); n++ {
			script.request(ctx, checker.Units{d.SKUs[n%2]: 1}, false)
		}
	}()
	err := d.enterAndReturn(ctx, random)
	stop()
	<-done
	d.visits[script.User] = &script.Visit
	if err == nil {
		err = d.end(ctx)
	}
	return err
}

func (d *drawRun) open(ctx context.Context) error {
	csv := fmt.Appendf(nil, "sku,name,unit_price,on_hand\n%s,S,9.90,%d\n%s,L,9.90,%[2]d\n", d.SKUs[0], drawUnits, d.SKUs[1])
	if err := d.insist(ctx, call{method: http.MethodPost, path: "/v1/admin/imports", body: csv}, nil); err != nil {
		return err
	}
	var made struct {
		SeedHash string `json:"seed_hash"`
	}
	settings := map[string]any{"skus": d.SKUs, "opens_at": time.Now(), "draws_at": time.Now().Add(drawOpenFor), "entries_per_source": d.PerSource}
	err := d.insist(ctx, call{method: http.MethodPut, path: "/v1/admin/draws/" + d.ID, body: settings}, &made)
	d.SeedHash = made.SeedHash
	return err
}

func (d *drawRun) enterAndReturn(ctx context.Context, random *rand.Rand) error {
	// Some entries come before the draw, some while it is drawn, and some after.
	if err := d.enter(ctx, random, drawEntrants, drawOpenFor*5/4); err != nil {
		return err
	}
	err := await(ctx, patience, func(ctx context.Context) (bool, error) {
		var drawn struct {
			Seed string `json:"seed"`
		}
		err := d.insist(ctx, call{method: http.MethodGet, path: d.path}, &drawn)
		d.Seed = drawn.Seed
		return d.Seed != "", err
	})
	if err == nil {
		err = errors.Join(d.enter(ctx, random, 2, 1), d.readEntries(ctx))
	}
	winners := slices.DeleteFunc(slices.Clone(d.Listed), func(e checker.Entry) bool { return e.Won == "" })
	for _, winner := range winners[:min(len(winners), drawReturns)] {
		d.visits[winner.User].Released = true
		err = errors.Join(err, d.insist(ctx, call{method: http.MethodDelete, path: "/v1/carts/" + winner.User}, nil))
	}
	for _, sku := range d.SKUs {
		// A unit that is still on sale at the end is for the checker to report.
		_ = await(ctx, patience, func(ctx context.Context) (bool, error) {
			stock, err := d.stock(ctx, sku)
			return stock.Available == 0, err
		})
	}
	return err
}

func (d *drawRun) enter(ctx context.Context, random *rand.Rand, count int, over time.Duration) error {
	var entrants errgroup.Group
	for range count {
		n, after := len(d.Confirmed), time.Duration(random.Int64N(int64(over)))
		choices := [][]string{d.SKUs, {d.SKUs[1], d.SKUs[0]}, d.SKUs[:1], d.SKUs[1:]}
		e := checker.Entry{User: fmt.Sprint(d.ID, "-", n), Source: fmt.Sprint("home-", random.IntN(6)), SKUs: choices[n%4], SentAfterSeed: d.Seed != ""}
		d.Confirmed, d.visits[e.User] = append(d.Confirmed, e), &checker.Visit{User: e.User}
		entrants.Go(func() error {
			sleep(ctx, after)
			return d.insist(ctx, call{method: http.MethodPost, path: d.path + "/entries", body: e}, nil)
		})
	}
	return entrants.Wait()
}

func (d *drawRun) readEntries(ctx context.Context) error {
	d.Listed = nil
	return list(ctx, d.client, "/v1/admin/draws/"+d.ID+"/entries", func(e checker.Entry) { d.Listed = append(d.Listed, e) })
}

func (d *drawRun) end(ctx context.Context) error {
	err := errors.Join(d.insist(ctx, call{method: http.MethodDelete, path: "/v1/admin/draws/" + d.ID}, nil), d.readEntries(ctx))
	for _, e := range d.Listed {
		if e.Won != "" {
			d.visits[e.User].Won = checker.Units{e.Won: 1}
		}
	}
	return err
}
