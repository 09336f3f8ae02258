package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"cartq/pkg/cluster"
)

const (
	// storeTimeout is what each of the console's calls is delayed by in an outage.
	storeTimeout = time.Second
	// staleAfter is how long an instance may go without looking for sign-outs and
	// still rely on what it last saw.
	staleAfter = time.Minute
)

// signOuts are the sessions that were ended early. Each is a shared document, named
// by the session's ID and kept until the session would have expired.
type signOuts struct {
	kind cluster.Kind[struct{}]

	mu        sync.Mutex // guards the fields below
	lastSeen  []cluster.Stored[struct{}]
	lookedAt  time.Time
	notBefore time.Time // lastSeen may lack the sign-out of a session that started earlier
}

func (s *signOuts) add(ctx context.Context, ended session) error {
	return s.kind.Put(ctx, ended.id, struct{}{}, ended.expiry)
}

// has reads the documents for every call, so a sign-out holds everywhere at once.
//
// The console is needed most while they are out of reach. It then goes by the last
// list that it read, and if that is stale, takes only sessions that have just started.
func (s *signOuts) has(ctx context.Context, asked session, now time.Time) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	docs, err := s.kind.List(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.lastSeen, s.notBefore = docs, time.Time{}
	} else if now.Sub(s.lookedAt) > staleAfter {
		s.notBefore = now.Add(-staleAfter)
	}
	s.lookedAt = now
	return asked.expiry.Add(-sessionLifetime).Before(s.notBefore) ||
		slices.ContainsFunc(s.lastSeen, func(doc cluster.Stored[struct{}]) bool { return doc.Key == asked.id })
}
