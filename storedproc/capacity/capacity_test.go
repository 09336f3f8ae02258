package capacity_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
)

// These tests run on a virtual clock. The benchmark watches the cap from a real database.

// deployment is instances that share a document store and a database, which records its load.
type deployment struct {
	ctx       context.Context
	tasks     sync.WaitGroup
	documents *carttest.MemoryDocuments
	caps      capacity.Caps

	mu             sync.Mutex
	inFlight, peak int
	starts         []time.Time
}

func simulate(t *testing.T, caps capacity.Caps, test func(*testing.T, *deployment)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		d := &deployment{ctx: ctx, caps: caps, documents: &carttest.MemoryDocuments{}}
		defer d.tasks.Wait()
		defer cancel()
		test(t, d)
	})
}

func (d *deployment) start(name string) *capacity.Controller { return d.startOn(name, d.documents) }

func (d *deployment) startOn(name string, documents cart.Documents) *capacity.Controller {
	c := capacity.New(capacity.Config{Defaults: d.caps, Documents: documents, Instance: name, Log: slog.New(slog.DiscardHandler)})
	ctx := d.ctx
	d.tasks.Go(func() { c.Run(ctx) })
	return c
}

func (d *deployment) transaction(context.Context) error {
	d.mu.Lock()
	d.inFlight++
	d.peak, d.starts = max(d.peak, d.inFlight), append(d.starts, time.Now())
	d.mu.Unlock()
	time.Sleep(10 * time.Millisecond)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight--
	return nil
}

func (d *deployment) flood(c *capacity.Controller, classes ...capacity.Class) {
	for _, class := range slices.Repeat(classes, 20) {
		d.tasks.Go(func() {
			for d.ctx.Err() == nil {
				_ = c.Do(d.ctx, class, time.Second, d.transaction)
			}
		})
	}
}

// load returns the most transactions at once, and in any one second, since the last call.
func (d *deployment) load() (peak, perSecond int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	from := 0
	for to, at := range d.starts {
		for at.Sub(d.starts[from]) > time.Second {
			from++
		}
		perSecond = max(perSecond, to-from+1)
	}
	peak, d.peak, d.starts = d.peak, 0, nil
	return peak, perSecond
}

func TestTheCapHoldsWhileInstancesJoinAndFollowsTheOperator(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 8}, func(t *testing.T, d *deployment) {
		var last *capacity.Controller
		for _, name := range []string{"c", "a", "b"} {
			last = d.start(name)
			d.flood(last, capacity.Hot, capacity.Normal, capacity.Checkout)
			time.Sleep(1234 * time.Millisecond)
			if !last.HasShare() {
				t.Errorf("instance %s got no share", name)
			}
		}
		if peak, _ := d.load(); peak != 8 || last.Status().Instances != 3 {
			t.Errorf("%d transactions at once on %d instances, want 8 on 3", peak, last.Status().Instances)
		}
		if err := last.Apply(d.ctx, wire.CapacityUpdate{MaxTransactions: wire.Set[int64](3)}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		d.load()
		time.Sleep(time.Second)
		if peak, _ := d.load(); peak != 3 {
			t.Errorf("%d transactions at once after the change, want 3", peak)
		}
	})
}

func TestADeadInstancesShareComesBack(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 4}, func(t *testing.T, d *deployment) {
		_ = d.documents.Put(d.ctx, cart.Document{Kind: "backend", Key: "dead", Body: []byte(`{"v":1,"slots":4}`)})
		c := d.start("a")
		if time.Sleep(time.Second); c.HasShare() {
			t.Error("took slots that another instance may still be using")
		}
		if time.Sleep(3 * time.Second); !c.HasShare() {
			t.Error("a silent instance kept its slots")
		}
	})
}

func TestAFloodedHotLaneLeavesOthersTheirShare(t *testing.T) {
	for _, caps := range []capacity.Caps{{MaxTransactions: 1}, {MaxTransactions: 8, MaxRequestsPerSecond: 200}} {
		simulate(t, caps, func(t *testing.T, d *deployment) {
			c := d.start("a")
			d.flood(c, capacity.Hot)
			for _, class := range slices.Repeat([]capacity.Class{capacity.Normal, capacity.Checkout}, 30) {
				time.Sleep(50 * time.Millisecond)
				started := time.Now()
				if err := c.Do(d.ctx, class, time.Second, d.transaction); err != nil || time.Since(started) > 20*time.Millisecond {
					t.Fatalf("%+v: class %d took %s of virtual time, %v", caps, class, time.Since(started), err)
				}
			}
			if _, rate := d.load(); caps.MaxRequestsPerSecond > 0 && (rate > 200 || rate < 170) {
				t.Errorf("%d requests in a second, want just under the cap of 200", rate)
			}
		})
	}
}

func TestABatchOverTheRateGoesInFewTransactions(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 4, MaxRequestsPerSecond: 1000}, func(t *testing.T, d *deployment) {
		transactions := 0
		err := d.start("a").Requests(d.ctx, capacity.Hot, 900, time.Second, func(context.Context, int, int) error {
			transactions++
			time.Sleep(2 * time.Millisecond)
			return nil
		})
		if err != nil || transactions > 100 {
			t.Errorf("a second's requests took %d transactions, %v", transactions, err)
		}
	})
}

func TestCallsThatWaitForTheFirstHeartbeatKeepToTheRate(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 8, MaxRequestsPerSecond: 20}, func(t *testing.T, d *deployment) {
		c := capacity.New(capacity.Config{Defaults: d.caps, Documents: d.documents, Log: slog.New(slog.DiscardHandler)})
		d.flood(c, capacity.Hot, capacity.Shopper)
		time.Sleep(time.Second)
		d.tasks.Go(func() { c.Run(d.ctx) })
		time.Sleep(2 * time.Second)
		if _, rate := d.load(); rate == 0 || rate > 20 {
			t.Errorf("%d requests in a second, under a cap of 20", rate)
		}
	})
}

func TestAPausedLaneHasNoRoomOnAnyInstance(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 4}, func(t *testing.T, d *deployment) {
		a, b := d.start("a"), d.start("b")
		for _, change := range []wire.Field[[]cart.Lane]{wire.Set([]cart.Lane{cart.Hot}), {Given: true, Null: true}} {
			if err := a.Apply(d.ctx, wire.CapacityUpdate{PausedLanes: change}); err != nil {
				t.Fatal(err)
			}
			time.Sleep(2 * time.Second)
			if paused := b.Room(cart.Hot) == 0; paused == change.Null || b.Room(cart.Normal) == 0 {
				t.Errorf("after %+v: room %d hot and %d normal", change, b.Room(cart.Hot), b.Room(cart.Normal))
			}
		}
	})
}

func TestASlowTransactionCostsNeitherTheShareNorTheOperatorsControl(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 2}, func(t *testing.T, d *deployment) {
		slow, other := d.start("a"), d.start("b")
		time.Sleep(2 * time.Second)
		d.tasks.Go(func() {
			_ = slow.Do(d.ctx, capacity.Admin, time.Minute, func(context.Context) error { <-d.ctx.Done(); return nil })
		})
		d.flood(other, capacity.Hot, capacity.Normal)
		time.Sleep(10 * time.Second)
		if peak, _ := d.load(); peak != 1 || !slow.Healthy() {
			t.Errorf("the other instance ran %d at once; the slow one is healthy: %v", peak, slow.Healthy())
		}
		if err := slow.Apply(d.ctx, wire.CapacityUpdate{MaxTransactions: wire.Set[int64](4)}); err != nil {
			t.Error(err)
		}
	})
}

// flaky is one instance's way to the documents, whose writes can be made to fail.
type flaky struct {
	cart.Documents
	down atomic.Bool
}

func (f *flaky) Put(ctx context.Context, doc cart.Document) error {
	if f.down.Load() {
		return errors.New("injected fault")
	}
	return f.Documents.Put(ctx, doc)
}

func TestAnInstanceWhoseHeartbeatsFailGivesUpItsSlots(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 8}, func(t *testing.T, d *deployment) {
		link := &flaky{Documents: d.documents}
		cutOff, other := d.startOn("a", link), d.start("b")
		d.flood(cutOff, capacity.Hot, capacity.Normal)
		d.flood(other, capacity.Hot, capacity.Normal)
		time.Sleep(2 * time.Second)
		for _, down := range []bool{true, false} {
			link.down.Store(down)
			time.Sleep(6 * time.Second)
			if peak, _ := d.load(); peak != 8 || cutOff.HasShare() == down {
				t.Errorf("heartbeats fail: %v; %d transactions at once, want 8; has a share: %v", down, peak, cutOff.HasShare())
			}
		}
	})
}

func TestDocumentsOfALaterReleaseAreNotMisread(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 4}, func(t *testing.T, d *deployment) {
		_ = d.documents.Put(d.ctx, cart.Document{Kind: "capacity", Key: "max_transactions", Body: []byte(`{"v":2,"value":9}`)})
		c := d.start("a")
		if time.Sleep(time.Second); c.HasShare() || c.Status().MaxTransactions == 9 {
			t.Error("went by a cap that it cannot read")
		}
		_ = d.documents.Put(d.ctx, cart.Document{Kind: "backend", Key: "newer", Body: []byte(`{"v":2,"share":4}`)})
		if err := c.Apply(d.ctx, wire.CapacityUpdate{MaxTransactions: wire.Set[int64](4)}); err != nil || c.HasShare() {
			t.Errorf("took slots that a newer instance may be using, or %v", err)
		}
		if time.Sleep(4 * time.Second); !c.HasShare() {
			t.Error("no share after the newer instance has gone")
		}
	})
}

func TestCapsOfTheFirstReleaseStayInForce(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 8}, func(t *testing.T, d *deployment) {
		for key, body := range map[string]string{"max_transactions": `{"v":1,"value":3}`, "paused_lanes": `{"v":1,"value":["hot"]}`} {
			_ = d.documents.Put(d.ctx, cart.Document{Kind: "capacity", Key: key, Body: []byte(body)})
		}
		c := d.start("a")
		if time.Sleep(time.Second); c.Status().MaxTransactions != 3 || c.Room(cart.Hot) != 0 || c.Room(cart.Normal) == 0 {
			t.Errorf("status: %+v", c.Status())
		}
	})
}

func TestSlotsAreHandedOverOnlyOnceTheirTransactionsEnd(t *testing.T) {
	simulate(t, capacity.Caps{MaxTransactions: 4}, func(t *testing.T, d *deployment) {
		first := d.start("a")
		for _, class := range slices.Repeat([]capacity.Class{capacity.Hot, capacity.Admin}, 2) {
			d.tasks.Go(func() {
				_ = first.Do(d.ctx, class, time.Minute, func(context.Context) error { time.Sleep(5 * time.Second); return nil })
			})
		}
		time.Sleep(time.Second)
		second := d.start("b")
		if time.Sleep(3 * time.Second); second.HasShare() {
			t.Error("took slots in which transactions still run")
		}
		if time.Sleep(3 * time.Second); !second.HasShare() {
			t.Error("no share after they ended")
		}
	})
}
