package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"cartq/bench/peer"
	"cartq/pkg/drill"
)

const (
	connections = 256
	// rateConnections is enough that a fixed arrival rate does not wait for one.
	rateConnections = 2048
	plenty          = 1_000_000_000
	catalogSize     = 830_000
	// patience bounds a load that is meant to end by its count or its context.
	patience = 30 * time.Minute
)

// workload is what shoppers ask for. Each is a new user with a new key.
type workload struct{ peer.Catalog }

var oneProduct = workload{peer.Catalog{Prefix: "hot", Count: 1, Units: plenty}}

// pick chooses the product of rank k with a chance proportional to about 1/k, as
// sales follow Zipf's law. Ranks are scattered over the catalogue.
func (w workload) pick() string {
	const scatter = 1_000_003 // a prime, so no two ranks meet
	rank := int(math.Pow(float64(w.Count+1), rand.Float64())) - 1
	return w.SKU(rank * scatter % w.Count)
}

// traffic is what a load gave.
type traffic struct {
	drill.Summary
	elapsed time.Duration
}

func (t traffic) perSecond() float64 { return float64(t.Requests) / t.elapsed.Seconds() }

func (t traffic) count(outcomes ...drill.Outcome) (n int) {
	for _, outcome := range outcomes {
		n += t.Outcomes[outcome]
	}
	return n
}

func drive(ctx context.Context, load drill.Load, call func(context.Context, int) drill.Outcome) traffic {
	var tally drill.Tally
	elapsed := load.Run(ctx, &tally, call)
	return traffic{tally.Summary(), elapsed}
}

// offer sends w's shoppers to s, whatever becomes of them.
func (w workload) offer(ctx context.Context, s *server, load drill.Load) traffic {
	return drive(ctx, load, func(ctx context.Context, n int) drill.Outcome {
		if s.visit != nil {
			return s.visit(ctx, w.pick())
		}
		return s.senderOf(n).Add(ctx, drill.Shopper{SKU: w.pick()})
	})
}

// shop is offer, but aborts unless every request gets the right result. So a
// server cannot look fast by refusing work.
func (r *run) shop(s *server, w workload, load drill.Load) traffic {
	t := w.offer(r.ctx, s, load)
	check(r.ctx.Err())
	right := t.count(drill.Succeeded)
	if w.Units < plenty {
		right += t.count(drill.SoldOut, drill.SoldOutEarly)
	}
	var firstErr error
	if s.sender != nil {
		firstErr = s.sender.Err()
	}
	require(right == t.Requests && t.Requests >= max(1, load.Count), "%s answered %s (first error: %v)", s.name, t, firstErr)
	return t
}

// flatOut returns the requests that s decides a second in a closed loop.
func (r *run) flatOut(s *server, w workload, d time.Duration) float64 {
	return r.shop(s, w, drill.Load{Connections: s.connections, Duration: d}).perSecond()
}

// fill sends count requests as fast as s takes them.
func (r *run) fill(s *server, w workload, count int) traffic {
	return r.shop(s, w, drill.Load{Connections: s.connections, Count: count, Duration: patience})
}

func atRate(perSecond float64, d time.Duration) drill.Load {
	return drill.Load{Connections: rateConnections, Rate: perSecond, Duration: d}
}

// compare fills in a row by measuring the servers in turn, round after round, so
// that a slow spell of the machine falls on them all. The first server is cartq.
func (r *run) compare(result row, servers []*server, measure func(s *server, d time.Duration) float64) {
	figures := make([]series, len(servers))
	for i, s := range servers {
		figures[i] = series{Name: s.name, Note: s.note}
		measure(s, r.duration/4) // to warm up
	}
	for round := range r.rounds {
		for turn := range servers {
			i := (round + turn) % len(servers)
			take := func() { figures[i].Samples = append(figures[i].Samples, measure(servers[i], r.duration)) }
			if i == 0 {
				r.profiled(servers[i], take)
			} else {
				take()
			}
		}
	}
	for _, s := range servers {
		r.audit(s)
	}
	result.Cartq, result.Beside = figures[0].Samples, figures[1:]
	r.record(result)
}

// compareThroughput compares closed loops on w.
func (r *run) compareThroughput(result row, w workload, servers []*server) {
	result.Unit = perSecond
	r.compare(result, servers, func(s *server, d time.Duration) float64 { return r.flatOut(s, w, d) })
}

// compareClosely is compareThroughput for servers that reach their speed at once.
func (r *run) compareClosely(result row, w workload, servers []*server) {
	defer r.shortenTurns()()
	r.compareThroughput(result, w, servers)
}

// shortenTurns cuts each round in three, so that a slow spell of the machine falls
// on the servers more evenly.
func (r *run) shortenTurns() (undo func()) {
	const cuts = 3
	whole := r.options
	r.rounds, r.duration = cuts*r.rounds, r.duration/cuts
	return func() { r.options = whole }
}

// profiled runs work. With -profile, it profiles each of cartq's processes for
// the first -duration of it.
func (r *run) profiled(s *server, work func()) {
	works := []func(){work}
	for _, process := range s.processes {
		if r.profile == "" {
			break
		}
		works = append(works, func() {
			url := fmt.Sprintf("%s/debug/pprof/profile?seconds=%.0f", strings.TrimSuffix(process.MetricsURL, "/metrics"), max(1, r.duration.Seconds()))
			profile := r.fetch(plainClient, http.MethodGet, url, "", http.Header{})
			check(os.MkdirAll(r.profile, 0o750))
			check(os.WriteFile(filepath.Join(r.profile, r.result.Scenario+"-"+process.Name+".pprof"), profile, 0o600))
		})
	}
	together(works...)
}

// peakMB is the most memory that the process behind s's URL has had resident.
func peakMB(s *server) float64 {
	return kilobytes(procField(fmt.Sprintf("%d/status", s.processes[0].PID()), "VmHWM")) * 1024 / 1e6
}

func machine() string {
	return fmt.Sprintf("%d cores of %s, %.0f GiB, %s/%s, %s", runtime.NumCPU(), procField("cpuinfo", "model name"),
		kilobytes(procField("meminfo", "MemTotal"))/(1<<20), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// procField reads a "name: value" line of one of Linux's /proc files.
func procField(file, name string) string {
	for line := range strings.Lines(string(must(os.ReadFile("/proc/" + file)))) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}

func kilobytes(field string) float64 {
	return must(strconv.ParseFloat(strings.TrimSuffix(field, " kB"), 64))
}
