package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

const (
	// inFlight is how many shoppers a client that batches or pipelines has at once.
	inFlight = 1024
	// agedRequests is past those that a new store takes before it writes to its index.
	agedRequests = 1_000_000
)

// throughClient is s as a storefront reaches it, with the Go client.
func throughClient(s *server) *server {
	batching := *s
	batching.connections = inFlight
	batching.visit = func(ctx context.Context, sku string) drill.Outcome {
		// Real callers do not all wait on one context. D is spared that too.
		return outcomeOf(s.api.Add(context.WithoutCancel(ctx), client.Basket{UserID: drill.RandomName(), Items: []client.Item{{SKU: sku, Quantity: 1}}}))
	}
	return &batching
}

func outcomeOf(result client.Result, err error) drill.Outcome {
	if err != nil {
		return drill.Outcome(err.Error())
	}
	return drill.Outcome(cmp.Or(string(result.Reason), string(result.Status)))
}

// aged starts `serve` with w's products, and has it take its first million requests.
func (r *run) aged(w workload) *server {
	s := serveSQLite.start(r)
	r.stock(w.Catalog, s)
	r.fill(throughClient(s), w, r.size(agedRequests))
	return s
}

// direct starts D, with the workloads' products on sale.
func (r *run) direct(workloads ...workload) []*server {
	if r.alone {
		return nil
	}
	d := must(peer.OpenDirect(r.valkey()))
	r.atEnd(d.Close)
	for _, w := range workloads {
		check(d.Stock(r.ctx, w.Catalog))
	}
	return []*server{{name: "D", connections: inFlight, visit: func(ctx context.Context, sku string) drill.Outcome {
		outcome, err := d.Add(ctx, drill.RandomName(), sku)
		return outcomeOf(client.Result{Status: cart.Status(outcome)}, err)
	}}}
}

func goClient(r *run) {
	s := r.aged(oneProduct)
	r.stock(soldOutProduct.Catalog, s)
	servers := append([]*server{throughClient(s)}, r.direct(oneProduct, soldOutProduct)...)
	r.compareClosely(row{
		Work: "Go client, one hot SKU",
		Must: all(atLeast(1.3).times("D"), atLeast(2.5).times("B")), Goal: all(atLeast(2).times("D")),
	}, oneProduct, append(servers, r.peers(oneProduct, peer.Script)...))
	r.compareClosely(row{
		Work: "Go client, sold out", Must: all(atLeast(2.5).times("D")), Goal: all(atLeast(4).times("D")),
	}, soldOutProduct, servers)
	defer r.shortenTurns()()
	r.compare(row{
		Work: "Go client, p99 at 5,000 requests/s", Unit: "ms", Must: all(atMost(10)), Goal: all(atMost(1).times("D")),
	}, servers, func(s *server, d time.Duration) float64 {
		return r.shop(s, oneProduct, atRate(steadyRate, d)).Latency.P99
	})
}

func goClientOnCatalog(r *run) {
	w := r.largeCatalog()
	r.compareClosely(row{
		Work: "Go client, 830,000 products, skewed choice", Must: all(atLeast(1).times("D")), Goal: all(atLeast(2).times("D")),
	}, w, append([]*server{throughClient(r.aged(w))}, r.direct(w)...))
}

func typeScriptClient(r *run) {
	const unbatched = "without batching"
	check(localstack.InstallTypeScriptClient(r.ctx, r.dir))
	script := must(os.ReadFile(filepath.Join(must(localstack.Root(r.ctx)), "clients", "typescript", "bench.mjs")))
	check(os.WriteFile(filepath.Join(r.dir, "bench.mjs"), script, 0o600))
	s := serveSQLite.start(r) // its age does not matter, as Node is the slower end
	r.stock(oneProduct.Catalog, s)
	r.compare(row{
		Work: "TypeScript client, one hot SKU, 256 in flight", Unit: perSecond, Must: all(atLeast(3).times(unbatched)),
	}, []*server{s, {name: unbatched}}, func(turn *server, d time.Duration) float64 {
		mode := "batched"
		if turn != s {
			mode = "alone"
		}
		cmd := exec.CommandContext(r.ctx, "node", "bench.mjs", s.url, oneProduct.SKU(0), fmt.Sprint(connections), fmt.Sprint(d.Milliseconds()), mode)
		cmd.Dir, cmd.Env, cmd.Stderr = r.dir, []string{"CARTQ_KEY=" + s.key}, os.Stderr
		return must(strconv.ParseFloat(strings.TrimSpace(string(must(cmd.Output()))), 64))
	})
}

// buying is s with shoppers who add, check out and pay, through the Go client.
func buying(s *server) *server {
	// A peer has no batch route, and must not pay for finding that out.
	shop := must(client.New(client.Config{URL: s.url, Key: s.key, Attempts: 1, Alone: func(context.Context) bool { return s.api == nil }}))
	buyers := *s
	buyers.visit = func(ctx context.Context, sku string) drill.Outcome {
		var order client.Order
		user := drill.RandomName()
		result, err := shop.Add(ctx, client.Basket{UserID: user, Items: []client.Item{{SKU: sku, Quantity: 1}}})
		if err == nil {
			order, err = shop.CreateOrder(ctx, client.Checkout{UserID: user})
		}
		if err == nil {
			order, err = shop.SetOrderStatus(ctx, order.ID, client.StatusChange{Status: client.Paid})
		}
		if err == nil && (order.Status != client.Paid || order.Total != "19.90") {
			err = fmt.Errorf("an order of %s that is %s", order.Total, order.Status)
		}
		return outcomeOf(result, err)
	}
	return &buyers
}

func purchase(r *run) {
	servers := []*server{buying(r.aged(oneProduct))}
	if !r.alone {
		servers = append(servers, r.bestPool(oneProduct, buying))
	}
	defer r.shortenTurns()()
	r.compare(row{
		Work: "Go client, a whole purchase of one hot SKU: add, check out, pay", Unit: "a second",
		Must: all(atLeast(3).times("A")), Goal: all(atLeast(6).times("A")),
	}, servers, func(s *server, d time.Duration) float64 { return r.flatOut(s, oneProduct, d) })
}
