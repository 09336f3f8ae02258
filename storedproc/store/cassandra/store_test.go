//go:build cassandra

package cassandra

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/storedproc/store"
	"cartq/storedproc/store/storetest"
)

var node *localstack.Cassandra

func TestMain(m *testing.M) {
	var err error
	if node, err = localstack.TestCassandra(context.Background()); err == nil {
		m.Run()
		err = node.Stop()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func open(t *testing.T, url string) *Store {
	s := must(Open(Config{URL: url, OutcomeRetention: 48 * time.Hour, EventRetention: 720 * time.Hour}))(t)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func newKeyspace(t *testing.T) string { return must(node.NewDatabase(t.Context()))(t) }

func setUp(t *testing.T, url string) *Store {
	s := open(t, url)
	check(t, s.Setup(t.Context()))
	return s
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return setUp(t, newKeyspace(t)) })
}

func TestDocuments(t *testing.T) {
	carttest.Documents(t, func(t *testing.T) cart.Documents { return setUp(t, newKeyspace(t)).Documents() })
}
