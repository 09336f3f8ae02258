package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/client"
	"cartq/pkg/draworder"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// openDraw makes the draw "drop", to be drawn in a minute.
func (v *inventory) openDraw(skus ...string) client.DrawSettings {
	v.Helper()
	settings := client.DrawSettings{SKUs: skus, OpensAt: v.now(), DrawsAt: v.now().Add(time.Minute)}
	must(v.api().PutDraw(v.Context(), "drop", settings))(v)
	return settings
}

func (v *inventory) enter(user string, skus ...string) client.Entry {
	v.Helper()
	return must(v.api().EnterDraw(v.Context(), "drop", client.NewEntry{UserID: user, SKUs: skus}))(v)
}

// enterCrowd spreads its entries over the backends.
func (v *inventory) enterCrowd(n int, entry func(i int) client.NewEntry) {
	v.Helper()
	var crowd errgroup.Group
	for i := range n {
		crowd.Go(func() error {
			_, err := v.instances[i%len(v.instances)].EnterDraw(v.Context(), "drop", entry(i))
			return err
		})
	}
	check(v, crowd.Wait())
}

// settleDraws returns once no work on a draw is due, whichever backend does it.
func (v *inventory) settleDraws() {
	v.Helper()
	carttest.Eventually(v, "the draws have nothing to do", func() bool {
		err := v.instances[0].AdvanceDraws(v.Context())
		due := must(v.store.DueTasks(v.Context(), rules.ServeLine, v.now().Add(time.Hour)))(v)
		for _, d := range must(v.store.Draws(v.Context(), "", 1000))(v) {
			if d.Closed && !d.Drawn {
				return false
			}
		}
		return err == nil && len(due)+len(must(v.store.DueTasks(v.Context(), rules.AdvanceDraw, v.now()))(v)) == 0
	})
}

func (v *inventory) drawNow() []client.ListedEntry {
	v.Helper()
	v.advance(time.Minute)
	v.settleDraws()
	return v.verifiedEntries()
}

func (v *inventory) entries(status client.EntryStatus) []client.ListedEntry {
	v.Helper()
	return must(client.Collect(v.api().DrawEntries(v.Context(), "drop", status)))(v)
}

func (v *inventory) verifiedEntries() []client.ListedEntry {
	v.Helper()
	reread := func(user string) (client.Entry, error) { return v.api().Entry(v.Context(), "drop", user) }
	must(draworder.Verify(must(v.api().Draw(v.Context(), "drop"))(v), v.api().DrawEntries(v.Context(), "drop", ""), reread))(v)
	return v.entries("")
}

func (v *inventory) entry(user string) client.Entry {
	v.Helper()
	return must(v.api().Entry(v.Context(), "drop", user))(v)
}

func (v *inventory) wantCode(what, code string) func(any, error) {
	return func(_ any, err error) {
		v.Helper()
		v.want(what, client.Code(err), code)
	}
}

func TestALargeDrawIsServedInOrderAcrossPages(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("common", 450, client.ProductUpdate{})
		v.stockProduct("rare", 2, client.ProductUpdate{})
		v.openDraw("common", "rare")
		v.enterCrowd(2200, func(i int) client.NewEntry {
			if i < 1000 {
				return client.NewEntry{UserID: fmt.Sprint("bot", i), Source: "farm", SKUs: []string{"common"}}
			}
			return client.NewEntry{UserID: fmt.Sprint("person", i), SKUs: []string{"common"}}
		})
		v.drawNow()
		v.enterCrowd(600, func(i int) client.NewEntry {
			return client.NewEntry{UserID: fmt.Sprint("late", i), SKUs: []string{"common"}}
		})
		v.enter("last", "common", "rare")
		v.settleDraws()
		v.want("what the last entry won", v.entry("last").SKU, "rare")

		all := v.verifiedEntries()
		for i, e := range all[:2800] {
			if v.want("the position of "+e.UserID, e.Position, int64(max(0, i-449))); i%97 == 0 {
				v.want("the entry", v.entry(e.UserID), e.Entry)
			}
		}
		v.want("the winners", v.entries(wire.Won), append(slices.Clone(all[:450]), all[2800]))
		v.want("the line", v.entries(wire.Waiting), all[450:2800])

		v.want("the disqualified", must(v.api().Disqualify(v.Context(), "drop", client.Disqualification{Source: "farm", Reason: "bots"}))(v).Disqualified, int64(1000))
		v.settleDraws()
		v.want("the last position", v.entry(all[2799].UserID).Position, int64(1200+600-450))
		summary := must(v.api().DrawSummary(v.Context(), "drop"))(v)
		v.want("the statuses", summary.Statuses, map[wire.EntryStatus]int64{wire.Won: 451, wire.Waiting: 1350, wire.Disqualified: 1000})
		v.want("the products", summary.SKUs, []wire.SKUEntries{
			{SKU: "common", FirstChoice: 2801, AnyChoice: 2801, Won: 450, Waiting: 1350}, {SKU: "rare", AnyChoice: 1, Won: 1}})
		v.want("the sources", []any{summary.Sources[0], len(summary.Sources), summary.SourceCount},
			[]any{wire.SourceEntries{Source: "farm", Entries: 1000, Disqualified: true}, 100, int64(1802)})
		v.wantCleanAudit()

		must(v.api().EndDraw(v.Context(), "drop"))(v)
		v.advance(rules.DrawRetention)
		v.settleDraws()
		v.want("the draws after the retention", len(must(v.store.Draws(v.Context(), "", 9))(v)), 0)
		v.want("their entries", len(must(v.store.Entries(v.Context(), "drop", 0, 9999))(v)), 0)
	})
}

// faults makes some transactions on a draw fail, before their commit or after it.
type faults struct {
	on    atomic.Bool
	calls atomic.Int64
}

type failing struct {
	store.Store
	*faults
}

func (f *faults) wrap(s store.Store) store.Store { return failing{s, f} }

func (f failing) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	if scope.Draw.ID == "" || !f.on.Load() {
		return f.Store.Update(ctx, scope, rule)
	}
	switch f.calls.Add(1) % 7 {
	case 2:
		return errors.New("lost before the commit")
	case 4:
		return errors.Join(f.Store.Update(ctx, scope, rule), errors.New("lost after the commit"))
	}
	return f.Store.Update(ctx, scope, rule)
}

func TestADrawThatKeepsBeingCutOffHasTheWinnersOfItsSeed(t *testing.T) {
	onBothWrapped(t, func() *faults { return &faults{} }, func(v *inventory, f *faults) {
		v.stockProduct("shoe", 700, client.ProductUpdate{HoldSeconds: client.Set[int64](rules.MaxHoldSeconds)})
		v.openDraw("shoe")
		v.enterCrowd(1000, func(i int) client.NewEntry { return client.NewEntry{UserID: fmt.Sprint(i), SKUs: []string{"shoe"}} })
		f.on.Store(true)
		carttest.Eventually(v, "it is drawn", func() bool {
			v.advance(time.Minute)
			for _, instance := range v.instances {
				go func() { _ = instance.AdvanceDraws(v.Context()) }()
			}
			return must(v.api().Draw(v.Context(), "drop"))(v).State == wire.DrawDrawn
		})
		all := v.verifiedEntries()
		v.want("the winners", v.entries(wire.Won), all[:700])
		counts := map[string]int{}
		for _, e := range v.events() {
			if e.DrawID == "drop" {
				counts[e.Type]++
			}
		}
		v.want("the events", counts, map[string]int{"draw_won": 700, "draw_drawn": 1})
		v.wantCleanAudit()
	})
}

func TestABackendWithASlowClockCannotAddToAClosedDraw(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 1, client.ProductUpdate{})
		v.openDraw("shoe")
		v.enter("ann", "shoe")
		v.drawNow()
		v.advance(-30 * time.Second)
		v.want("the entry", v.enter("bob", "shoe"), client.Entry{UserID: "bob", SKUs: []string{"shoe"}, Status: wire.Waiting, Position: 1})
		v.want("whether it is late", v.verifiedEntries()[1].Late, true)
	})
}

func TestAnOperatorCannotRedraw(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		ctx, api := v.Context(), v.api()
		v.stockProduct("shoe", 1, client.ProductUpdate{})
		v.stockProduct("cap", 1, client.ProductUpdate{})
		v.openDraw("cap")
		before := must(api.Draw(ctx, "drop"))(v)
		settings := v.openDraw("shoe")
		v.want("a product that left the draw", v.reserve(v.request("bob", cart.Item{SKU: "cap", Quantity: 1})), cart.Outcome{})
		v.wantCode("a second draw", "product_in_use")(api.PutDraw(ctx, "other", settings))
		v.wantCode("deleting its product", "product_in_use")(nil, api.DeleteProduct(ctx, "shoe"))
		v.enter("ann", "shoe")
		for _, change := range []func(*client.DrawSettings){
			func(s *client.DrawSettings) { s.DrawsAt = s.DrawsAt.Add(time.Second) },
			func(s *client.DrawSettings) { s.EntriesPerSource = 9 },
			func(s *client.DrawSettings) { s.SKUs = []string{"shoe", "cap"} },
		} {
			changed := settings
			change(&changed)
			v.wantCode("a change", "draw_fixed")(api.PutDraw(ctx, "drop", changed))
		}
		settings.HoldSeconds, settings.EndsAt = 7200, settings.DrawsAt.Add(time.Second)
		after := must(api.PutDraw(ctx, "drop", settings))(v)
		v.want("the seed and its hash", []string{after.Seed, after.SeedHash}, []string{"", before.SeedHash})

		// Even past its end, a draw that was missed is drawn.
		v.advance(time.Hour)
		v.settleDraws()
		v.want("the entry", v.entry("ann").Status, wire.Won)
		v.want("the state", must(api.Draw(ctx, "drop"))(v).State, wire.DrawEnded)
		v.want("the hold's hours", must(api.Cart(ctx, "ann"))(v).Items[0].ExpiresAt.Sub(v.now()).Round(time.Second), 2*time.Hour)
		v.wantCode("a late entry", "draw_not_open")(api.EnterDraw(ctx, "drop", client.NewEntry{UserID: "bob", SKUs: settings.SKUs}))
		settings.EndsAt = time.Time{}
		v.wantCode("reopening it", "draw_fixed")(api.PutDraw(ctx, "drop", settings))
	})
}

func TestADrawThatIsCalledOffKeepsItsSeed(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 1, client.ProductUpdate{})
		v.openDraw("shoe")
		v.enter("ann", "shoe")
		must(v.api().EndDraw(v.Context(), "drop"))(v)
		v.advance(time.Hour)
		v.settleDraws()
		d := must(v.api().Draw(v.Context(), "drop"))(v)
		v.want("the draw and its entry", []any{d.State, d.Seed, v.entry("ann").Status}, []any{wire.DrawEnded, "", wire.Lost})
		v.want("a request", v.reserve(v.request("bob", cart.Item{SKU: "shoe", Quantity: 1})), cart.Outcome{})
	})
}

func TestNoUnitIsGivenOutWhileBothLanesArePaused(t *testing.T) {
	v := onSQLite(t)
	v.stockProduct("shoe", 1, client.ProductUpdate{})
	v.openDraw("shoe")
	v.enter("ann", "shoe")
	must(v.api().SetCapacity(v.Context(), client.CapacityUpdate{PausedLanes: client.Set(cart.Lanes[:])}))(v)
	v.advance(time.Minute)
	check(v, v.instances[0].AdvanceDraws(v.Context()))
	v.want("the entry", v.entry("ann").Status, wire.Entered)
	must(v.api().SetCapacity(v.Context(), client.CapacityUpdate{PausedLanes: client.Set([]cart.Lane{})}))(v)
	v.want("the entry afterwards", v.drawNow()[0].Status, wire.Won)
}

func TestTheLineWaitsForAWithdrawnProduct(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 1, client.ProductUpdate{Withdrawn: client.Set(true)})
		v.openDraw("shoe")
		v.enter("ann", "shoe")
		v.want("the entry", v.drawNow()[0].Status, wire.Waiting)
		must(v.api().PutProduct(v.Context(), "shoe", client.ProductUpdate{Withdrawn: client.Set(false)}))(v)
		v.settleDraws()
		v.want("the entry afterwards", v.entry("ann").Status, wire.Won)
	})
}

func TestAMergeGivesNobodyASecondWin(t *testing.T) {
	onBothDatabases(t, func(v *inventory) {
		v.stockProduct("shoe", 3, client.ProductUpdate{})
		v.openDraw("shoe")
		for _, user := range []string{"ann", "ann's guest", "guest"} {
			v.enter(user, "shoe")
		}
		v.drawNow()
		v.enter("next", "shoe")
		v.want("the cart of one who won twice", must(v.api().MergeCart(v.Context(), "ann", "ann's guest"))(v).Items[0].Quantity, int64(1))
		must(v.api().MergeCart(v.Context(), "bob", "guest"))(v)
		v.want("entering again as the guest", v.enter("guest", "shoe").Status, wire.Withdrawn)
		v.settleDraws()
		v.want("the member and the next in line", []client.EntryStatus{v.entry("bob").Status, v.entry("next").Status}, []client.EntryStatus{wire.Won, wire.Won})
		v.verifiedEntries()
	})
}
