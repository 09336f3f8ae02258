package capacity

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"cartq/pkg/pause"
)

// shares is the part of the rate that each class is sure of. What a class does
// not use goes to whichever asks, so a lone hot lane gets nearly all of it.
var shares = [classCount]float64{Hot: 0.40, Normal: 0.25, Checkout: 0.20, Shopper: 0.10, Draw: 0.05}

const (
	// A class can save up burstSeconds of its share. What overflows goes to a spare
	// bucket for all classes, which holds burstSeconds of the whole rate.
	burstSeconds = 0.05
	tokenPoll    = 10 * time.Millisecond
)

// limiter bounds one instance's requests a second, with a token bucket a class.
type limiter struct {
	// turns keeps a class's waiters in order: only the one at the front polls.
	turns  [classCount]chan struct{}
	waited atomic.Int64 // nanoseconds spent waiting for tokens
	// known is closed once the rate is. Calls that passed before then would all start together, over the cap.
	known  chan struct{}
	learnt sync.Once

	mu         sync.Mutex
	perSecond  float64 // 0 is no limit
	tokens     [classCount]float64
	spare      float64
	refilledAt time.Time
	admitted   int64
}

func newLimiter() *limiter {
	l := &limiter{known: make(chan struct{})}
	for class := range l.turns {
		l.turns[class] = make(chan struct{}, 1)
	}
	return l
}

// wait returns how many of the wanted requests may start now: at least one.
func (l *limiter) wait(ctx context.Context, class Class, wanted int) (int, error) {
	if shares[class] == 0 {
		return wanted, nil
	}
	select {
	case <-l.known:
	case <-ctx.Done():
		return 0, overloaded()
	}
	select {
	case l.turns[class] <- struct{}{}:
		defer func() { <-l.turns[class] }()
	case <-ctx.Done():
		return 0, overloaded()
	}
	// A batch that is over the rate waits once for more, or it would go in very many small transactions.
	for least := wanted; ; least = 1 {
		if granted := l.take(class, least, wanted, time.Now()); granted > 0 {
			return granted, nil
		}
		if pause.For(ctx, tokenPoll) != nil {
			return 0, overloaded()
		}
		l.waited.Add(int64(tokenPoll))
	}
}

// take grants up to wanted requests, or none if that would be fewer than least.
func (l *limiter) take(class Class, least, wanted int, now time.Time) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.perSecond > 0 {
		l.refill(now)
		if wanted = min(wanted, int(l.tokens[class]+l.spare)); wanted < least {
			return 0
		}
		own := min(l.tokens[class], float64(wanted))
		l.tokens[class] -= own
		l.spare -= float64(wanted) - own
	}
	l.admitted += int64(wanted)
	return wanted
}

func burst(perSecond, share float64) float64 { return max(1, share*perSecond*burstSeconds) }

// steadyRate is less than the cap by what the buckets can hold, so that not even
// a second that starts with all of them full passes it.
func steadyRate(perSecond float64) float64 {
	stored := burst(perSecond, 1)
	for _, share := range shares {
		if share > 0 {
			stored += burst(perSecond, share)
		}
	}
	return max(perSecond-stored, perSecond/2)
}

func (l *limiter) refill(now time.Time) {
	added := steadyRate(l.perSecond) * max(now.Sub(l.refilledAt).Seconds(), 0)
	l.refilledAt = now
	for class, share := range shares {
		if share > 0 {
			filled := l.tokens[class] + added*share
			l.tokens[class] = min(filled, burst(l.perSecond, share))
			l.spare += filled - l.tokens[class]
		}
	}
	l.spare = min(l.spare, burst(l.perSecond, 1))
}

func (l *limiter) setRate(perSecond float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.perSecond = perSecond
	l.learnt.Do(func() { close(l.known) })
}

func (l *limiter) state() (perSecond float64, admitted int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.perSecond, l.admitted
}
