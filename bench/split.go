package main

import (
	"fmt"
	"time"

	"cartq/bench/peer"
	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
	"cartq/pkg/drill"
)

// A shard is read five times a second, so a closed loop needs enough requests in
// flight to fill a read. C has fewer: more would only poll more, and time out.
const (
	splitConnections   = 2048
	patternConnections = 256
)

// emulators starts DynamoDB and Kinesis, which hold each call for a delay.
func (r *run) emulators(delay time.Duration) localstack.Endpoints {
	aws := must(localstack.StartDistantAWS(r.ctx, delay))
	r.atEnd(aws.Stop)
	return aws.Endpoints
}

// tapped starts emulators behind a proxy, which shows tap each call before passing it on.
func (r *run) tapped(tap func(operation string, body []byte)) localstack.Endpoints {
	aws := r.emulators(0)
	between := proxy.New()
	r.atEnd(func() error { between.Close(); return nil })
	between.Add(func(call proxy.Call, next proxy.Next) proxy.Reply {
		tap(call.Op, call.Body)
		return next(call)
	})
	return between.AWS("bench", aws)
}

// hotSplit starts the split roles with one product on sale, marked hot.
func (r *run) hotSplit(endpoints localstack.Endpoints) *server {
	s := r.split(localstack.RolesOptions{Endpoints: endpoints})
	r.stock(oneProduct.Catalog, s)
	must(s.api.MarkHot(r.ctx, oneProduct.SKU(0)))
	return s
}

// splitContenders starts the split roles and C, each on emulators of its own.
func (r *run) splitContenders(ours, theirs localstack.Endpoints) []*server {
	cartq := r.hotSplit(ours)
	if r.alone {
		return []*server{cartq}
	}
	pattern, _ := r.startPeer(peer.Config{Kind: peer.Pattern, Store: r.postgres(), PoolSize: 2}, theirs.Env()...)
	pattern.connections = patternConnections
	r.stock(oneProduct.Catalog, pattern)
	return []*server{cartq, pattern}
}

func splitThroughput(delay time.Duration, mustTimes, goalTimes float64) func(*run) {
	result := row{Work: "Split roles, one hot SKU", Must: all(atLeast(mustTimes).times("C")), Goal: all(atLeast(goalTimes).times("C"))}
	if delay > 0 {
		result.Work += fmt.Sprintf(", %d ms added to each AWS call", delay.Milliseconds())
	}
	return func(r *run) {
		r.duration *= 2 // each run takes about half a second to fill the pipeline, and to drain it
		servers := r.splitContenders(r.emulators(delay), r.emulators(delay))
		r.compareThroughput(result, oneProduct, servers)
	}
}

// awsCalls counts every call that the roles make, their upkeep included.
func awsCalls(r *run) {
	var ours, theirs awsMeter
	meters := map[string]*awsMeter{"cartq": &ours, "C": &theirs}
	servers := r.splitContenders(r.tapped(ours.count), r.tapped(theirs.count))
	usage := func(s *server, load drill.Load) awsUsage {
		meters[s.name].take()
		requests := r.shop(s, oneProduct, load).Requests
		used := meters[s.name].take()
		used.Requests = requests
		return used
	}
	r.compare(row{
		Work: "Split roles, AWS calls per accepted request under load, polls included",
		Must: all(atMost(2.4)), Goal: all(atMost(2.1)),
	}, servers, func(s *server, d time.Duration) float64 {
		used := usage(s, drill.Load{Connections: s.connections, Duration: d})
		return used.each(used.calls())
	})
	// Polls grow with the time that a request waits, so costs come from a rate that is kept up with.
	priced := usage(servers[0], atRate(pricedRate, 2*r.duration))
	r.audit(servers[0])
	r.record(row{
		Work: "Split roles, stream bytes a request at 1,000 requests/s", Cartq: one(priced.each(priced.RecordBytes)),
		Must: all(atMost(130)), Goal: all(atMost(80)),
	})
	r.result.AWS = &priced
	fmt.Print(costTables([]result{r.result}))
}

func splitLatency(r *run) {
	s := r.hotSplit(r.emulators(0))
	r.shop(s, oneProduct, atRate(100, time.Second)) // to warm up
	var p50, p99, p50AtHalf, start samples
	for range r.rounds {
		var t traffic
		r.profiled(s, func() { t = r.shop(s, oneProduct, atRate(200, r.duration)) })
		p50, p99 = append(p50, t.Latency.P50), append(p99, t.Latency.P99)
		p50AtHalf = append(p50AtHalf, r.shop(s, oneProduct, atRate(100, r.duration)).Latency.P50)
		r.audit(s)
	}
	worker := s.processes[1]
	for range r.rounds {
		check(worker.Stop())
		start = append(start, timed(func() {
			check(worker.Launch())
			r.fill(s, oneProduct, 1)
		}).Seconds())
	}
	r.audit(s)
	const work = "Split roles, submit to result at "
	r.record(row{Work: work + "200 requests/s: median", Unit: "ms", Cartq: p50, Must: all(atMost(200)), Goal: all(atMost(150))})
	r.record(row{Work: work + "200 requests/s: p99", Unit: "ms", Cartq: p99, Must: all(atMost(500)), Goal: all(atMost(400))})
	r.record(row{Work: work + "100 requests/s: median", Unit: "ms", Cartq: p50AtHalf, Must: all(atMost(250))})
	r.record(row{Work: "Split roles, from a fresh worker's launch to its first result", Unit: "s", Cartq: start, Must: all(atMost(5))})
}
