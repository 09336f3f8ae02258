package kinesis

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

var emulators *localstack.AWS

func TestMain(m *testing.M) {
	// These tests mostly wait for leases, so they need not take turns at the CPUs.
	if err := flag.Set("test.parallel", "32"); err != nil {
		log.Fatal(err)
	}
	var err error
	if emulators, err = localstack.StartAWS(context.Background()); err != nil {
		log.Fatal(err)
	}
	if home := os.Getenv(kinesisLocalVariable); home != "" {
		server, err := startKinesisLocal(context.Background(), home)
		if err != nil {
			log.Fatal(err)
		}
		defer server.Kill()
		emulators.Kinesis = server.URL
	}

	m.Run()
	if err := emulators.Stop(); err != nil {
		log.Fatal(err)
	}
}

// queue is a fresh pair of streams behind a proxy that has the real shard limits.
type queue struct {
	*testing.T
	proxy  *proxy.Proxy
	prefix string
}

func newQueue(t *testing.T, hotShards int) queue {
	t.Helper()
	q := queueBeforeSetup(t)
	q.setup(hotShards)
	return q
}

func queueBeforeSetup(t *testing.T) queue {
	q := queue{t, proxy.New(), rand.Text()}
	t.Cleanup(q.proxy.Close)
	q.proxy.Add(proxy.ShardLimits())
	return q
}

func (q queue) setup(hotShards int) {
	q.Helper()
	q.check(Setup(q.Context(), emulators.Config(), q.prefix, map[cart.Lane]int{cart.Hot: hotShards, cart.Normal: 2}, q.log()))
}

func (q queue) log() *slog.Logger { return slog.New(slog.NewTextHandler(q.Output(), nil)) }

func (q queue) config(caller string) aws.Config {
	return q.proxy.AWS(caller, emulators.Endpoints).Config()
}

func (q queue) publisher() *Publisher { return NewPublisher(q.config("api"), q.prefix) }

func (q queue) consumer(name string) *Consumer {
	c := NewConsumer(q.config(name), q.prefix, q.log())
	for _, watcher := range c.watchers {
		watcher.worker = name
	}
	return c
}

func (q queue) hotStream() string { return StreamName(q.prefix, cart.Hot) }

// publish sends one hot request for each of so many products.
func (q queue) publish(products int) []cart.Request {
	q.Helper()
	var requests []cart.Request
	for i := range products {
		requests = append(requests, carttest.HotRequest("u", fmt.Sprint("SKU-", i)))
	}
	q.check(q.publisher().Publish(q.Context(), cart.Hot, requests))
	return requests
}

// leases reads the hot stream's.
func (q queue) leases() []lease {
	q.Helper()
	leases, err := newLeaseTable(emulators.Config(), q.hotStream()).scan(q.Context())
	q.check(err)
	return leases
}

// awaitHolders waits until each worker holds so many of the hot stream's shards.
func (q queue) awaitHolders(want map[string]int) {
	q.Helper()
	carttest.Eventually(q, fmt.Sprint("the shards are held as ", want), func() bool {
		time.Sleep(50 * time.Millisecond)
		got := map[string]int{}
		for _, each := range q.leases() {
			got[each.AssignedTo]++
		}
		return maps.Equal(got, want)
	})
}

func (q queue) check(err error) {
	q.Helper()
	if err != nil {
		q.Fatal(err)
	}
}
