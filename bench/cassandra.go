package main

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/backend"
	"cartq/pkg/client"
	"cartq/pkg/drill"
)

// javaWarmUp is how long a node works before it is timed, so that Java has compiled most of it.
const javaWarmUp = 20 * time.Second

// cassandra starts one node, which syncs its commit log before it acknowledges a write.
func (r *run) cassandra() *localstack.Cassandra {
	node := must(localstack.StartCassandra(r.ctx, localstack.CassandraOptions{Measured: true}))
	r.atEnd(node.Stop)
	return node
}

// serveOn gives each server a keyspace of its own on the node.
func serveOn(node *localstack.Cassandra) deployment {
	return deployment{"`serve` on Cassandra", func(r *run, settings ...string) *server {
		return r.serve(localstack.ServeOptions{Env: append(settings, "CARTQ_DATABASE="+must(node.NewDatabase(r.ctx)))})
	}}
}

func besideRecipe(r *run) {
	node := r.cassandra()
	s := serveOn(node).start(r)
	r.stock(oneProduct.Catalog, s)
	r.flatOut(s, oneProduct, javaWarmUp)
	servers := []*server{s}
	if !r.alone {
		servers = append(servers, r.bestRecipe(node))
	}
	r.compareThroughput(row{
		Work: "`serve` on Cassandra, one hot SKU, 256 connections", Must: all(atLeast(10).times("E")), Goal: all(atLeast(30).times("E")),
	}, oneProduct, servers)
	servers[0] = throughClient(s)
	r.compareThroughput(row{Work: "`serve` on Cassandra, one hot SKU, through the Go client", Goal: all(atLeast(30).times("E"))}, oneProduct, servers)
	check(s.processes[0].Stop())
	r.commitStream(node)
}

// bestRecipe returns E with as many connections as make it fastest.
func (r *run) bestRecipe(node *localstack.Cassandra) *server {
	s, _ := r.startPeer(peer.Config{Kind: peer.Recipe, Store: must(node.NewDatabase(r.ctx))})
	scarce := workload{peer.Catalog{Prefix: "scarce", Count: 1, Units: 10}}
	r.stock(scarce.Catalog, s)
	race := r.shop(s, scarce, drill.Load{Connections: 2, Count: 2 * scarce.Units, Duration: patience})
	require(race.count(drill.Succeeded) == scarce.Units, "with %d units, peer E answered %s", scarce.Units, race)

	r.stock(oneProduct.Catalog, s)
	r.shop(s, oneProduct, drill.Load{Connections: 1, Duration: javaWarmUp})
	var bestRate float64
	for _, count := range []int{1, 2, 4, 8, 16} {
		// Contention may make its transactions time out, which costs it only those requests.
		trial := oneProduct.offer(r.ctx, s, drill.Load{Connections: count, Duration: 2 * poolTrial})
		rate := float64(trial.count(drill.Succeeded)) / trial.elapsed.Seconds()
		fmt.Printf("  E with %d in flight: %s requests/s\n", count, number(rate))
		if rate > bestRate {
			s.connections, bestRate = count, rate
		}
	}
	s.note = fmt.Sprintf("(%d in flight)", s.connections)
	return s
}

// commitStream calls backends as workers do, with full batches. All commits of a
// keyspace are one stream, so a second backend cannot add to the rate.
func (r *run) commitStream(node *localstack.Cassandra) {
	const workers = 4
	roles := must(localstack.NewRoles(r.ctx, localstack.RolesOptions{Database: must(node.NewDatabase(r.ctx)), Backends: 2}))
	r.atEnd(roles.Stop)
	check(roles.Setup(r.ctx))
	check(roles.Backends[0].Start(r.ctx))
	check(roles.Backends[1].Start(r.ctx))
	one, two := r.cartq(roles.BackendKey, roles.Backends[0]), &server{name: "over two backends", url: roles.Backends[1].URL}
	r.stock(oneProduct.Catalog, one)
	r.compare(row{Work: "Backend alone on Cassandra, one SKU, four workers: the limit of its commit stream", Unit: perSecond},
		[]*server{one, two}, func(s *server, d time.Duration) float64 {
			var reserved atomic.Int64
			var works []func()
			for _, url := range []string{one.url, s.url} {
				inventory := must(backend.New(url, one.key))
				works = append(works, func() { reserved.Add(r.reserveFor(inventory, d)) })
			}
			took := timed(func() { together(slices.Repeat(works, workers/2)...) })
			return float64(reserved.Load()) / took.Seconds()
		})
}

// afterLapses looks for what a store on Cassandra is prone to: reads that slow down
// as they pass over deleted rows.
func afterLapses(r *run) {
	d, sku := serveOn(r.cassandra()), oneProduct.SKU(0)
	used := throughClient(d.start(r))
	r.stock(oneProduct.Catalog, used)
	hold := func(seconds int64) {
		must(used.api.PutProduct(r.ctx, sku, client.ProductUpdate{HoldSeconds: client.Set(seconds)}))
	}
	hold(1)
	took := timed(func() {
		r.fill(used, oneProduct, r.size(1_000_000))
		for start := time.Now(); r.held(used, sku) > 0; r.sleep(100 * time.Millisecond) {
			require(time.Since(start) < patience, "the holds do not lapse")
		}
	})
	r.record(row{Work: d.name + ", time to take a million holds and let them lapse", Unit: "s", Cartq: one(took.Seconds())})
	hold(30 * 60)

	empty := throughClient(d.start(r))
	empty.name = "empty"
	r.stock(oneProduct.Catalog, empty)
	r.compareThroughput(row{
		Work: d.name + ", Go client, after a million holds have lapsed", Must: all(atLeast(0.7).times(empty.name)),
	}, oneProduct, []*server{used, empty})
}

func wideOnCassandra(r *run) {
	r.shrink *= 10
	wide(r, serveOn(r.cassandra()))
}
