package main

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// A call is repeated until it has used its time or its count.
const (
	callBudget  = 500 * time.Millisecond
	callRepeats = 41
)

// inputs sizes what calls work on. marks counts blocks, and hot marks.
type inputs struct{ products, basket, orders, marks int }

var smallInputs = inputs{products: 1000, basket: 1, orders: 1, marks: 1}

// fixture is a server with things on it for calls to work on.
type fixture struct {
	*run
	*server
	inputs   inputs
	products workload
	csvPath  string
	// regular is the user who has inputs.orders orders.
	regular string
	// draw is made when a call first needs it.
	draw string
}

func (r *run) newFixture(d deployment, sizes inputs) *fixture {
	f := &fixture{
		run: r, server: d.start(r, append(r.receive(func(client.Event) {}), "CARTQ_USER_RATE_LIMIT=0")...), inputs: sizes, regular: drill.RandomName(),
		products: workload{peer.Catalog{Prefix: "item", Count: sizes.products, Units: plenty}},
		csvPath:  filepath.Join(r.dir, drill.RandomName()+".csv"),
	}
	check(os.WriteFile(f.csvPath, catalogCSV(f.products.Catalog), 0o600))
	r.stock(f.products.Catalog, f.server)
	must(f.api.PutProduct(r.ctx, f.sku(), client.ProductUpdate{PerUserLimit: client.Set[int64](cart.MaxQuantity)}))
	// One user's orders can only be placed in turn; guests can place them at once.
	guests := min(sizes.orders, 50)
	r.each(guests, func(int) {
		guest := drill.RandomName()
		for range sizes.orders / guests {
			r.add(f.server, guest, f.products.items(0, 1))
			must(f.api.CreateOrder(r.ctx, client.Checkout{UserID: guest}))
		}
		must(f.api.MergeCart(r.ctx, f.regular, guest))
	})
	r.each(sizes.marks, func(n int) {
		must(f.api.Block(r.ctx, fmt.Sprint("bot-", n), time.Hour, "benchmark"))
		must(f.api.MarkHot(r.ctx, f.products.SKU(sizes.products-1-n)))
	})
	return f
}

// sku is in every basket and order, and has a per-user limit.
func (f *fixture) sku() string { return f.products.SKU(0) }

func (f *fixture) basket() client.Basket {
	return client.Basket{UserID: drill.RandomName(), Items: f.products.items(0, f.inputs.basket)}
}

// basketCounts counts each item of a basket at a new figure.
func (f *fixture) basketCounts() (batch client.StockCounts) {
	for _, item := range f.basket().Items {
		batch.Counts = append(batch.Counts, client.ProductCount{SKU: item.SKU, OnHand: plenty + rand.Int64N(plenty)})
	}
	return batch
}

// newCart returns a new user whose cart has two of each item of a basket.
func (f *fixture) newCart() (user string) {
	user = drill.RandomName()
	f.add(f.server, user, f.wholeLines())
	return user
}

// wholeLines is what a new cart holds.
func (f *fixture) wholeLines() []client.Item {
	items := f.basket().Items
	for i := range items {
		items[i].Quantity = 2
	}
	return items
}

// orderItems is a basket at a price of the storefront's.
func (f *fixture) orderItems() (items []client.OrderItem) {
	for _, item := range f.basket().Items {
		items = append(items, client.OrderItem{SKU: item.SKU, Quantity: item.Quantity, UnitPrice: "0.99"})
	}
	return items
}

// lapsedOrder returns a new order that is past its pay_by.
func (f *fixture) lapsedOrder() (id string) {
	const timeToPay = 100 * time.Millisecond
	order := must(f.api.UpdateOrder(f.ctx, f.newOrder(), client.OrderUpdate{PayBy: time.Now().Add(timeToPay)}))
	time.Sleep(time.Until(order.PayBy))
	// Any change lapses an overdue order first, so the revival is timed alone.
	f.move(order.ID, client.Cancelled)
	return order.ID
}

// newOrder returns a new order that has been moved through the statuses.
func (f *fixture) newOrder(statuses ...client.OrderStatus) (id string) {
	id = must(f.api.CreateOrder(f.ctx, client.Checkout{UserID: f.newCart()})).ID
	for _, status := range statuses {
		f.move(id, status)
	}
	return id
}

func (f *fixture) move(order string, to client.OrderStatus) {
	must(f.api.SetOrderStatus(f.ctx, order, client.StatusChange{Status: to}))
}

func (f *fixture) newProduct() (sku string) {
	return must(f.api.PutProduct(f.ctx, drill.RandomName(), client.ProductUpdate{Name: "New", UnitPrice: "1.00"})).SKU
}

func (f *fixture) command(args ...string) {
	cmd := exec.CommandContext(f.ctx, must(localstack.Binary()), args...)
	cmd.Env = []string{"CARTQ_URL=" + f.url, "CARTQ_ADMIN_KEY=" + f.key}
	output, err := cmd.CombinedOutput()
	require(err == nil, "cartq %q: %v\n%s", args, err, output)
}

// items returns one unit each of count products, from the nth on.
func (w workload) items(n, count int) []client.Item {
	items := make([]client.Item, count)
	for i := range items {
		items[i] = client.Item{SKU: w.SKU((n + i) % w.Count), Quantity: 1}
	}
	return items
}

func (r *run) add(s *server, user string, items []client.Item) {
	succeeded(s.api.Add(r.ctx, client.Basket{UserID: user, Items: items}))
}

func succeeded(result client.Result, err error) {
	check(err)
	require(result.Status == cart.Succeeded, "a request ended as %s %s", result.Status, result.Reason)
}

// first fetches a list's first page, and returns its first item.
func first[T any](list iter.Seq2[T, error]) (none T, err error) {
	for item, err := range list {
		return item, err
	}
	return none, errors.New("a list that should have items is empty")
}

// timeCalls gives each call's median on the two fixtures, which take turns.
func (r *run) timeCalls(calls []call, small, large *fixture) (timings []timing) {
	fixtures := [2]*fixture{small, large}
	for _, c := range calls {
		var took [2]samples
		for start := time.Now(); len(took[0]) < callRepeats && time.Since(start) < callBudget; {
			// Going second is a little faster, as the machine is awake.
			leader := len(took[0]) % 2
			for _, i := range []int{leader, 1 - leader} {
				err := attempt(func() { took[i] = append(took[i], c.time(fixtures[i]).Seconds()*1000) })
				require(err == nil, "%s: %w", c.name, err)
			}
		}
		t := timing{Call: c.name, SmallMS: took[0].median(), LargeMS: took[1].median()}
		fmt.Printf("  %9s ms %9s ms  %s\n", number(t.SmallMS), number(t.LargeMS), t.Call)
		timings = append(timings, t)
	}
	r.audit(small.server)
	r.audit(large.server)
	return timings
}

func wide(r *run, d deployment) {
	small := r.newFixture(d, smallInputs)
	large := r.newFixture(d, inputs{
		products: max(r.size(catalogSize), 2*cart.MaxItems), basket: cart.MaxItems, orders: r.size(10_000), marks: r.size(500),
	})
	r.profiled(large.server, func() {
		r.result.Timings = r.timeCalls(slices.Concat(shopCalls, operatorCalls, drawCalls, commands), small, large)
	})
	slowest := slices.MaxFunc(r.result.Timings[:len(shopCalls)], func(a, b timing) int { return cmp.Compare(a.LargeMS, b.LargeMS) })
	r.record(row{Work: d.name + ", the slowest shop call on large inputs, " + slowest.Call, Unit: "ms", Cartq: one(slowest.LargeMS)})
}
