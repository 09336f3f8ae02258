package backend_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"cartq/pkg/backend"
	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

type instance struct {
	unready  error
	capacity wire.Capacity
}

func (i instance) Ready(context.Context) error                     { return i.unready }
func (i instance) Capacity(context.Context) (wire.Capacity, error) { return i.capacity, nil }

func TestACallerConnectsAgainWhenAnotherInstanceWouldServeItBetter(t *testing.T) {
	for name, test := range map[string]struct {
		instance
		calls, connections int
	}{
		"with room":          {instance{capacity: wire.Capacity{Instances: 2}}, 5, 1},
		"alone at its cap":   {instance{capacity: wire.Capacity{Instances: 1, AtCap: "max_transactions"}}, 5, 1},
		"at a shared cap":    {instance{capacity: wire.Capacity{Instances: 2, AtCap: "max_transactions"}}, 5, 5},
		"without a database": {instance{unready: cart.NotReady("no database")}, 5, 5},
		"after many calls":   {instance{}, 200, 2},
	} {
		var callers sync.Map
		connections := 0
		server := httptest.NewServer(backend.Spread(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			callers.Store(r.RemoteAddr, true)
			_, _ = io.WriteString(w, "[]")
		}), test.instance))
		client, err := backend.New(server.URL, "key")
		for i := 0; err == nil && i < test.calls; i++ {
			_, err = client.Reserve(t.Context(), cart.Hot, nil)
		}
		server.Close()
		for range callers.Range {
			connections++
		}
		if err != nil || connections != test.connections {
			t.Errorf("%s: %d connections, want %d; error: %v", name, connections, test.connections, err)
		}
	}
}
