//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"cartq/e2e/chaos/checker"
	"cartq/localstack"
)

// These run with the default request timeout, and time what shoppers wait.

func TestAKilledWorkersShardsAreServedWithin8Seconds(t *testing.T) {
	d := startSteady(t)
	waits := steadily(t, d, 100, func() {
		d.roles.Workers[0].Kill()
		time.Sleep(8 * time.Second)
	})
	// Less than a lease would mean that the worker had no shard.
	if longest := slices.Max(waits); longest > 8*time.Second || longest < 3*time.Second {
		t.Errorf("the longest wait was %s", longest)
	}
	if err := d.roles.Workers[0].Start(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestAFreshWorkerConsumesWithin5Seconds(t *testing.T) {
	d := startSteady(t)
	each := func(workers []*localstack.Process, do func(*localstack.Process) error) {
		for _, worker := range workers {
			if err := do(worker); err != nil {
				t.Fatal(err)
			}
		}
	}
	each(d.roles.Workers, (*localstack.Process).Stop)
	waits := steadily(t, d, 100, func() {
		each(d.roles.Workers[:1], (*localstack.Process).Launch)
		time.Sleep(5 * time.Second)
	})
	if longest := slices.Max(waits); longest > 5*time.Second {
		t.Errorf("the longest wait was %s", longest)
	}
	each(d.roles.Workers[1:], func(worker *localstack.Process) error { return worker.Start(t.Context()) })
}

func TestARollingRestartTimesOutNoRequest(t *testing.T) {
	d := startSteady(t)
	steadily(t, d, 200, func() {
		for range 3 {
			if err := rollingRestart.inject(t.Context(), d, nil); err != nil {
				t.Error(err)
			}
			time.Sleep(3 * time.Second)
		}
	})
}

// startSteady starts the roles, and gives the shards time to spread.
func startSteady(t *testing.T) *deployment {
	t.Helper()
	d := startRoles(t, build(t, "cartq"))
	if _, err := stockShop(t.Context(), newClient(d)); err != nil {
		t.Fatal(err)
	}
	time.Sleep(5 * time.Second)
	return d
}

// steadily sends requests at a fixed rate, to both lanes, while during runs. Each
// must succeed. It returns how long they took, retries included.
func steadily(t *testing.T, d *deployment, perSecond time.Duration, during func()) (waits []time.Duration) {
	t.Helper()
	c := newClient(d)
	defer c.http.CloseIdleConnections()
	var mu sync.Mutex // guards waits and results
	results := map[string]int{}
	send := func(i int) {
		sku := [...]string{hotSKU(rand.Int()), plainSKU(i)}[i%2]
		began, body := time.Now(), map[string]any{"user_id": fmt.Sprint("u", i), "items": []line{{sku, 1}}}
		told := c.pursue(t.Context(), submission{call: call{method: http.MethodPost, path: "/v1/cart-requests", key: "k", body: body}, wait: "?wait=15s"})
		mu.Lock()
		defer mu.Unlock()
		waits = append(waits, time.Since(began))
		results[(&checker.Request{Told: [][]checker.Answer{told}}).Result().Status]++
	}

	sending, stop := context.WithCancel(t.Context())
	defer stop()
	var senders sync.WaitGroup
	senders.Go(func() {
		for i, began := 0, time.Now(); sleep(sending, time.Until(began.Add(time.Duration(i)*time.Second/perSecond))); i++ {
			senders.Go(func() { send(i) })
		}
	})
	during()
	stop()
	senders.Wait()

	slices.Sort(waits)
	t.Logf("%v; submit to result: median %s, longest %s", results, waits[len(waits)/2].Round(time.Millisecond), slices.Max(waits).Round(time.Millisecond))
	if results["succeeded"] != len(waits) {
		t.Errorf("not every request succeeded: %v", results)
	}
	return waits
}
