package backend

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"cartq/pkg/wire"
)

// callsPerConnection is how many calls a connection carries on average. It lets a
// new instance get its part of the calls, at little cost in handshakes.
const callsPerConnection = 128

// Instance is what Spread asks of a backend. Both calls must answer from memory.
type Instance interface {
	Ready(context.Context) error
	Capacity(context.Context) (wire.Capacity, error)
}

// Spread closes a connection after its answer when the caller's next call should go to
// another instance. A Kubernetes Service balances connections, not calls, and closes
// none when a pod turns unready.
func Spread(next http.Handler, instance Instance) http.Handler {
	var calls atomic.Int64
	// Each instance has only a part of the caps, so a busy shard has to go round them all.
	sharesReachedCap := func(ctx context.Context) bool {
		capacity, err := instance.Capacity(ctx)
		return err == nil && capacity.Instances > 1 && capacity.AtCap != ""
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1)%callsPerConnection == 0 || instance.Ready(r.Context()) != nil ||
			strings.HasPrefix(r.URL.Path, "/internal/v1/reserve/") && sharesReachedCap(r.Context()) {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}
