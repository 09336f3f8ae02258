package inventory_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"cartq/pkg/client"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

func TestRandomOperationsAroundDrawsMatchTheModel(t *testing.T) {
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			onBothWrapped(t, func() *drawGate { return &drawGate{} }, func(v *inventory, gate *drawGate) {
				g := newGame(v, seed)
				g.draws = gate
				g.play(300)
			})
		})
	}
}

// onBothWrapped is onBothDatabases with a wrapper round the stores of each.
func onBothWrapped[W interface{ wrap(store.Store) store.Store }](t *testing.T, newWrapper func() W, test func(*inventory, W)) {
	for name, open := range databases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wrapper := newWrapper()
			test(open(&inventory{T: t, wrap: wrapper.wrap}), wrapper)
		})
	}
}

// drawGate keeps the backends from working on draws until the game lets them. So
// other moves are made while units wait for the line, and must not get them.
type drawGate struct {
	mu   sync.RWMutex
	open bool
}

type gated struct {
	store.Store
	*drawGate
}

func (gate *drawGate) wrap(s store.Store) store.Store { return gated{s, gate} }

func (gate *drawGate) set(open bool) {
	gate.mu.Lock()
	defer gate.mu.Unlock()
	gate.open = open
}

func (g gated) Update(ctx context.Context, scope rules.Scope, rule func(*rules.State) error) error {
	if scope.Draw.Products {
		g.mu.RLock()
		defer g.mu.RUnlock()
		if !g.open {
			return errors.New("the game holds this back")
		}
	}
	return g.Store.Update(ctx, scope, rule)
}

// amongDraws returns a move that is the given one or one on the draw, after which the line may be served.
func (g *game) amongDraws(move func()) func() {
	return func() {
		if g.model.draw.running() {
			pick(g.dice, move, move, move, move, move, move, g.enterDraw, g.enterDraw, g.enterDraw, g.leaveDraw, g.restock)()
		} else {
			g.startDraw()
		}
		if g.compareDraw(); g.IntN(3) > 0 {
			g.serveLine()
			g.compareDraw()
		}
	}
}

func (g *game) serveLine() {
	check(g, g.at.Lapse(g.Context()))
	g.draws.set(true)
	defer g.draws.set(false)
	g.settleDraws()
	if g.model.draw.running() {
		g.note("the draw does what is due")
		g.model.runDraw()
	}
	// The winners of one step are a microsecond apart.
	g.advance(time.Millisecond)
	g.model.advance(time.Millisecond)
	check(g, g.at.Lapse(g.Context()))
}

func (g *game) startDraw() {
	d := &modelDraw{id: fmt.Sprint("draw-", len(g.moves)), barred: map[string]bool{}}
	for _, i := range g.Perm(len(skus))[:1+g.IntN(3)] {
		d.SKUs = append(d.SKUs, skus[i])
	}
	d.OpensAt = g.now().Add(pick(g.dice, 0, 0, 3*time.Second))
	d.DrawsAt = d.OpensAt.Add(pick(g.dice, 0, 20*time.Second, 40*time.Second))
	d.EndsAt = d.DrawsAt.Add(pick(g.dice, time.Minute, 5*time.Minute))
	d.HoldSeconds, d.EntriesPerSource = pick[int64](g.dice, 0, 15, 3600), pick[int64](g.dice, 1, 3)
	g.note("%s is made: %+v", d.id, d.DrawSettings)
	g.draws.set(true)
	must(g.at.api.PutDraw(g.Context(), d.id, d.DrawSettings))(g)
	d.seed = must(g.store.Read(g.Context(), rules.Scope{Draw: rules.DrawScope{ID: d.id}}))(g).Draw.Seed
	g.model.draw = d
	g.serveLine()
	for _, sku := range d.SKUs {
		g.setAvailable(sku, g.Int64N(2))
	}
}

func (g *game) restock() { g.setAvailable(pick(g.dice, g.model.draw.SKUs...), g.Int64N(3)) }

func (g *game) setAvailable(sku string, available int64) {
	location, p := g.location(sku), g.model.products[sku]
	name, onHand, refusal := p.place(location)
	if onHand += available - g.model.stock(sku).Free(); refusal != "" || onHand < 0 {
		return
	}
	g.note("%s is counted at %d in %q", sku, onHand, location)
	must(g.at.api.SetStock(g.Context(), sku, client.StockCount{OnHand: onHand, Location: location}))(g)
	p.put(name, onHand)
}

func (g *game) enterDraw() {
	d := g.model.draw
	entry := client.NewEntry{UserID: pick(g.dice, users...), Source: pick(g.dice, "", "home", "home")}
	for _, i := range g.Perm(len(d.SKUs))[:1+g.IntN(len(d.SKUs))] {
		entry.SKUs = append(entry.SKUs, d.SKUs[i])
	}
	g.note("enters %+v", entry)
	_, err := g.at.api.EnterDraw(g.Context(), d.id, entry)
	g.want("the refusal", client.Code(err), g.model.enter(entry))
}

func (g *game) leaveDraw() {
	d, user := g.model.draw, pick(g.dice, users...)
	if d.entryOf(user) == nil {
		return
	}
	if g.IntN(3) > 0 {
		g.note("%s withdraws", user)
		must(g.at.api.WithdrawEntry(g.Context(), d.id, user))(g)
		g.model.withdraw(d.entryOf(user))
		return
	}
	who := pick(g.dice, client.Disqualification{UserID: user}, client.Disqualification{Source: d.entryOf(user).source})
	who.Reason = "a bot"
	g.note("disqualifies %+v", who)
	g.want("the disqualified", must(g.at.api.Disqualify(g.Context(), d.id, who))(g).Disqualified, g.model.disqualify(who))
}

func (g *game) compareDraw() {
	d, want := g.model.draw, g.model.draw.views()
	var got []client.Entry
	for i, e := range must(client.Collect(g.api().DrawEntries(g.Context(), d.id, "")))(g) {
		if got = append(got, e.Entry); i < len(want) && !d.entries[i].replaced {
			g.want("the entry of "+e.UserID, must(g.api().Entry(g.Context(), d.id, e.UserID))(g), want[i])
		}
	}
	g.want("the entries", got, want)
	view := must(g.api().Draw(g.Context(), d.id))(g)
	g.want("whether it is drawn and ended", []bool{view.Seed != "", view.State == wire.DrawEnded}, []bool{d.drawn, d.ended})
	for _, p := range must(client.Collect(g.api().Products(g.Context(), "")))(g) {
		g.want("whether "+p.SKU+" is kept", p.DrawOnly, d.keeps(p.SKU))
	}
}
