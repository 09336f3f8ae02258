// Package admission decides what happens to a request before anything is stored:
// refuse it, answer it early, or send it down a lane.
//
// It decides from memory and the clock. The one thing that it may wait for is a
// fresh reading of a product that it is about to call sold out or not on sale.
package admission

import (
	"context"
	"errors"
	"net/http"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
)

const (
	// admitShare of the timeout may go on waiting. A request let in with less to
	// spare would time out as often as not.
	admitShare = 0.9
	// maxRequeued is more requests than wait in a lane.
	maxRequeued = 1 << 17
)

// Settings are the operator's. With zero each is off.
type Settings struct {
	// UserRateLimit is one user's new requests a minute.
	UserRateLimit int
	// HotThreshold is the requests a second above which a SKU becomes hot.
	HotThreshold int
	// BotThreshold is the requests a minute above which a source is flagged.
	BotThreshold int
	// AutoBlock is how long a flagged source is blocked, unless SetAutoBlock says otherwise.
	AutoBlock time.Duration
}

// Config sets up a Policy.
type Config struct {
	Settings
	RequestTimeout time.Duration
	Backend        cart.Backend
	Cluster        *cluster.Instance
	Backlog        *cluster.Backlog
}

// Policy checks arriving requests against its parts.
type Policy struct {
	Sources  *Sources
	Users    *Users
	Products *Products
	Stock    *Stock

	cfg      Config
	marks    *marks
	requeued *lru.Cache[int64, struct{}] // by nonce
}

// New returns a Policy, which keeps in step with the other instances while cfg.Cluster runs.
func New(cfg Config) *Policy {
	marks := newMarks(cfg.Cluster)
	p := &Policy{
		Sources: newSources(cfg, marks), Users: newUsers(cfg), Products: newProducts(cfg, marks), Stock: newStock(cfg.Backend),
		cfg: cfg, marks: marks, requeued: newCache[int64, struct{}](maxRequeued),
	}
	cfg.Cluster.ShareTraffic(p.report, func(ctx context.Context) error {
		return errors.Join(marks.load(ctx), p.Products.markBusy(ctx), p.Sources.blockBots(ctx))
	})
	gauge := func(name, help string, count func(now time.Time) int) {
		promauto.With(cfg.Cluster.Metrics).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(count(time.Now())) })
	}
	gauge("cartq_hot_products", "Products in the hot lane.", func(now time.Time) int { return len(p.Products.Hot(now)) })
	gauge("cartq_blocked_sources", "Sources that are blocked.", func(now time.Time) int { return len(p.Sources.Blocks(now)) })
	gauge("cartq_suspected_bots", "Sources that passed the bot threshold lately.", func(now time.Time) int { return len(p.Sources.suspects(now)) })
	return p
}

// newCache returns a cache that drops the least recently used entry when it is full.
func newCache[K comparable, V any](size int) *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](size) // fails only for a size below one
	return cache
}

// Ready reports whether the marks have been read. No block is in force before that.
func (p *Policy) Ready() bool { return p.marks.loaded.Load() }

// Arrival is a request that has yet to be admitted.
type Arrival struct {
	UserID, Source  string
	Items, Replaces []cart.Item
	// NoEarlyAnswer leaves it to the backend to say that it lost.
	NoEarlyAnswer bool
	// HasNeighbours says that the other requests of its batch wait while it is checked.
	HasNeighbours bool
}

// Verdict is what is to become of an arrival.
type Verdict struct {
	// Answer is Accepted to let it in, Early with an Outcome, or else comes with a Refusal.
	Answer  cluster.Answer
	Outcome cart.Outcome
	Refusal *cart.Problem

	Lane   cart.Lane
	HotSKU string
}

// Count counts an arrival for its source and SKUs, whatever its answer will be.
func (p *Policy) Count(now time.Time, arrival Arrival) {
	p.Sources.requests.note(now, arrival.Source)
	p.Products.note(now, arrival.Items)
}

// Check decides on an arrival. It does not use up the user's rate: see Users.Charge.
func (p *Policy) Check(ctx context.Context, now time.Time, arrival Arrival) Verdict {
	verdict := Verdict{Answer: cluster.Accepted, Lane: cart.Normal, HotSKU: p.Products.HotSKU(now, arrival.Items)}
	if verdict.HotSKU != "" {
		verdict.Lane = cart.Hot
	}
	if p.Sources.isBlocked(now, arrival.Source) {
		return verdict.refuse(cluster.Blocked, blocked())
	}
	if p.Users.OverLimit(now, arrival.UserID) {
		return p.Users.TooFast(now, arrival.UserID, verdict)
	}
	if !arrival.NoEarlyAnswer {
		patience := requestFetchTimeout
		if arrival.HasNeighbours {
			patience = batchFetchWait
		}
		for _, item := range arrival.Items {
			if outcome, lost := p.Stock.sureToLose(ctx, now, patience, item, p.Products.IsHot(now, item.SKU)); lost {
				verdict.Answer, verdict.Outcome = cluster.Early, outcome
				return verdict
			}
		}
	}
	if len(arrival.Replaces) > 0 && p.cfg.Cluster.WorkersRead(now) == cart.FirstRecordVersion {
		// That worker would park the record, and the other requests in it would time out.
		return verdict.refuse(cluster.Overloaded, cart.Overloaded(time.Second, "replaces is refused until every worker has been upgraded"))
	}
	allowed := time.Duration(admitShare * float64(p.cfg.RequestTimeout))
	if wait := p.cfg.Backlog.Wait(now, verdict.Lane, now); wait > allowed {
		return verdict.Full(wait - allowed)
	}
	return verdict
}

func blocked() *cart.Problem {
	return cart.Refuse(http.StatusForbidden, "blocked", "source is blocked")
}

// Full turns a verdict into the 503.
func (v Verdict) Full(retryAfter time.Duration) Verdict {
	return v.refuse(cluster.Overloaded, cart.Overloaded(max(retryAfter, time.Second),
		"the %s lane could not decide a new request in time; it was not accepted", v.Lane))
}

func (v Verdict) refuse(answer cluster.Answer, problem *cart.Problem) Verdict {
	v.Answer, v.Refusal = answer, problem
	return v
}

// AllowRequeue reports whether a retry may queue its request again. Each instance
// allows that once, and not for a blocked source, so that retries cannot fill a shard.
func (p *Policy) AllowRequeue(now time.Time, request *cart.Acceptance) bool {
	if p.Sources.isBlocked(now, request.Source) {
		return false
	}
	done, _ := p.requeued.ContainsOrAdd(request.Nonce, struct{}{})
	return !done
}

// RequeueFailed lets the next retry try again.
func (p *Policy) RequeueFailed(request *cart.Acceptance) { p.requeued.Remove(request.Nonce) }
