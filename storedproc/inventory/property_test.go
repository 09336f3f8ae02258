package inventory_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

var seeds = flag.Uint64("seeds", 4, "how many seeds the property test runs")

var (
	users = []string{"ann", "Ann", "bob", "guest"}
	skus  = []string{"cap", "pin", "shoe-8", "shoe-9", "tee"}
)

func TestRandomOperationsMatchTheModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			onBothDatabases(t, func(v *inventory) { newGame(v, seed).play(500) })
		})
	}
}

// game makes each random move on the inventory and on the model.
type game struct {
	*inventory
	dice
	model model
	// at is the instance that gets this move.
	at instance
	// told holds past requests and their outcomes, to deliver them again.
	told  []toldRequest
	moves []string
	// carts has each user's as it was last seen.
	carts map[string]client.Cart
	// draws is nil in a game without them.
	draws *drawGate
}

type toldRequest struct {
	request cart.Request
	outcome cart.Outcome
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// basket names each SKU once, and now and then one that does not exist.
func (d dice) basket() (items []cart.Item) {
	for _, i := range d.Perm(len(skus))[:pick(d, 1, 1, 2, 3)] {
		items = append(items, cart.Item{SKU: skus[i], Quantity: pick[int64](d, 1, 1, 2, 3)})
	}
	if d.IntN(30) == 0 {
		items = append(items, cart.Item{SKU: "nothing", Quantity: 1})
	}
	return items
}

func (d dice) statusChange() client.StatusChange {
	return client.StatusChange{
		Status:         pick(d, client.Paid, client.Paid, client.Shipped, client.Delivered, client.Cancelled, client.Cancelled),
		ExpectedStatus: pick(d, "", "", "", client.Created, client.Paid),
		Details:        pick(d, "", "card", "store"),
	}
}

func newGame(v *inventory, seed uint64) *game {
	g := &game{inventory: v, dice: dice{rand.New(rand.NewPCG(seed, 0))}, carts: map[string]client.Cart{}}
	g.model = model{now: v.now(), products: map[string]*modelProduct{}, lines: map[lineKey]*modelLine{}, refunds: map[[2]string]bool{}}
	for _, sku := range skus {
		v.stockProduct(sku, 8, client.ProductUpdate{})
		g.model.products[sku] = &modelProduct{onHand: 8, cents: 100}
	}
	return g
}

func (g *game) note(format string, args ...any) {
	g.moves = append(g.moves, g.now().Format("15:04:05 ")+fmt.Sprintf(format, args...))
}

func (g *game) play(moves int) {
	defer func() {
		if g.Failed() {
			g.Log("the last moves:\n" + strings.Join(g.moves[max(0, len(g.moves)-15):], "\n"))
		}
	}()
	for range moves {
		g.at = pick(g.dice, g.instances...)
		g.pass(time.Second)
		check(g, g.at.Lapse(g.Context()))
		move := pick(g.dice, g.add, g.add, g.add, g.add, g.setQuantity, g.setQuantity, g.remove, g.merge, g.checkOut,
			g.addWhileSigningIn, g.raiseTwice, g.moveOrder, g.moveOrder, g.moveOrder, g.changeOrder, g.changeOrder, g.changeOrder,
			g.changeShelves, g.changeProduct, g.wait)
		if g.draws != nil {
			move = g.amongDraws(move)
		}
		move()
		g.compare()
	}
	for _, order := range g.model.orders {
		g.compareOrder(must(g.api().Order(g.Context(), order.id))(g), order)
	}
	g.want("the length of the refund list", len(g.eventsOf("payment_refused")), len(g.model.refunds))
	g.wantLogToAddUp(g.events())
	g.wantCleanAudit()
}

func (g *game) pass(d time.Duration) {
	g.advance(d)
	g.model.advance(d)
	if g.model.draw.due(g.now()) {
		g.serveLine()
	}
}

// wait lets things fall due, sometimes to the very instant, and makes a move
// before they are swept up: what has lapsed must be gone all the same.
func (g *game) wait() {
	d := time.Duration(g.IntN(300)) * time.Second
	if keys := g.model.newestFirst(); len(keys) > 0 && g.IntN(3) == 0 {
		d = g.model.lines[pick(g.dice, keys...)].expires.Sub(g.now())
	}
	g.note("wait %s", d)
	unpaid := g.model.unpaid()
	g.pass(d)
	g.compareCart(pick(g.dice, users...))
	// An overdue order counts against a limit until it is swept up.
	if g.model.unpaid() != unpaid {
		if order := g.recentOrder(isOpen); order != nil {
			got, err := g.at.api.CancelItems(g.Context(), order.id, client.Cancellation{Items: one(order.items[0].sku)})
			g.wantOrder("cancellation", got, err, order, order.cancelItems(one(order.items[0].sku)))
		}
		check(g, g.at.Lapse(g.Context()))
	}
	pick(g.dice, g.checkOut, g.moveOrder, g.remove, g.merge)()
	check(g, g.at.Lapse(g.Context()))
}

func (g *game) changeProduct() {
	sku := pick(g.dice, skus...)
	p := g.model.products[sku]
	p.cents, p.hold = 1+g.Int64N(9999), pick(g.dice, 0, time.Minute, time.Hour)
	p.limit, p.group = pick[int64](g.dice, 0, 0, 3, 8, 20), pick(g.dice, "", "shoes")
	p.starts = pick(g.dice, time.Time{}, time.Time{}, g.now().Add(10*time.Second))
	p.ends = pick(g.dice, time.Time{}, time.Time{}, g.now().Add(10*time.Minute))
	p.withdrawn = !p.withdrawn && g.IntN(4) == 0
	g.model.releaseUnfit()
	g.note("%s becomes %+v", sku, *p)
	must(g.at.api.PutProduct(g.Context(), sku, client.ProductUpdate{
		UnitPrice: money(p.cents), HoldSeconds: setOrClear(int64(p.hold / time.Second)), PerUserLimit: setOrClear(p.limit),
		LimitGroup: setOrClear(p.group), SaleStartsAt: setOrClear(p.starts), SaleEndsAt: setOrClear(p.ends),
		Withdrawn: setOrClear(p.withdrawn),
	}))(g)
}

func setOrClear[T comparable](value T) client.Field[T] {
	if value == *new(T) {
		return client.Clear[T]()
	}
	return client.Set(value)
}

func (g *game) compare() {
	for _, user := range users {
		g.compareCart(user)
	}
	for _, product := range must(client.Collect(g.api().Products(g.Context(), "")))(g) {
		g.want("the stock of "+product.SKU, product.Stock, g.model.stock(product.SKU))
	}
}

func (g *game) compareCart(user string) {
	got := must(g.api().Cart(g.Context(), user))(g)
	slices.SortFunc(got.Items, func(a, b client.Line) int { return cmp.Compare(a.SKU, b.SKU) })
	want, total := []client.Line{}, int64(0)
	for _, sku := range skus {
		if line := g.model.lines[lineKey{user, sku}]; line != nil {
			cents := g.model.products[sku].cents
			want = append(want, client.Line{SKU: sku, Name: "Product " + sku, Quantity: line.quantity,
				UnitPrice: money(cents), AddedAt: line.added, ExpiresAt: line.expires})
			total += line.quantity * cents
		}
	}
	g.want("the cart of "+user, got.Items, want)
	g.want("the total of "+user, got.Total, money(total))
	gotLost, wantLost := map[modelLoss]int64{}, map[modelLoss]int64{}
	for _, lost := range got.Lost {
		gotLost[modelLoss{lineKey: lineKey{user, lost.SKU}, at: lost.At, lapsed: lost.Reason == "hold_expired"}] += lost.Quantity
	}
	for _, lost := range g.model.lost {
		if lost.user == user {
			wantLost[modelLoss{lineKey: lost.lineKey, at: lost.at, lapsed: lost.lapsed}] += lost.quantity
		}
	}
	g.want("the losses of "+user, gotLost, wantLost)
	before := g.carts[user]
	if got.Version < before.Version || got.Version == before.Version && !slices.Equal(got.Items, before.Items) {
		g.Fatalf("the version did not grow from %+v to %+v", before, got)
	}
	g.carts[user] = got
}
