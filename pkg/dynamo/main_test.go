package dynamo_test

import (
	"context"
	"crypto/rand"
	"log"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
	"cartq/pkg/dynamo"
)

var emulators *localstack.AWS

func TestMain(m *testing.M) {
	var err error
	if emulators, err = localstack.StartAWS(context.Background()); err != nil {
		log.Fatal(err)
	}

	m.Run()
	if err := emulators.Stop(); err != nil {
		log.Fatal(err)
	}
}

// What the adapter may use of DynamoDB: no more than Alternator supports.
var (
	alternatorOps = []string{
		"CreateTable", "DescribeTable", "DescribeTimeToLive", "UpdateTimeToLive",
		"PutItem", "UpdateItem", "DeleteItem", "BatchGetItem", "BatchWriteItem", "Query",
	}
	notInAlternator = regexp.MustCompile(`"(ReturnValuesOnConditionCheckFailure|SSESpecification|StreamSpecification)"`)
)

// tables is a fresh pair of tables behind a proxy. Every test fails on a call
// that Alternator does not support.
type tables struct {
	*proxy.Proxy
	cfg    aws.Config
	prefix string

	mu    sync.Mutex
	calls map[string]int
}

func newTables(t *testing.T) *tables {
	t.Helper()
	tb := &tables{Proxy: proxy.New(), prefix: rand.Text(), calls: map[string]int{}}
	t.Cleanup(tb.Close)
	tb.cfg = tb.AWS("test", emulators.Endpoints).Config()
	tb.Add(func(call proxy.Call, next proxy.Next) proxy.Reply {
		if !slices.Contains(alternatorOps, call.Op) || notInAlternator.Match(call.Body) {
			t.Errorf("Alternator does not support this %s: %s", call.Op, call.Body)
		}
		tb.mu.Lock()
		tb.calls[call.Op]++
		tb.mu.Unlock()
		return next(call)
	})
	check(t, dynamo.Setup(t.Context(), tb.cfg, tb.prefix, slog.New(slog.DiscardHandler)))
	tb.takeCalls()
	return tb
}

func (tb *tables) statuses() *dynamo.Statuses {
	return dynamo.NewStatuses(tb.cfg, tb.prefix, time.Hour)
}

// takeCalls counts the calls that reached the table since it was last called.
func (tb *tables) takeCalls() map[string]int {
	tb.mu.Lock()
	defer tb.mu.Unlock()
	defer clear(tb.calls)
	return maps.Clone(tb.calls)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
