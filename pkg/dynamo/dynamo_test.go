package dynamo_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cartq/e2e/chaos/proxy"
	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/dynamo"
)

func TestStatuses(t *testing.T) {
	carttest.Statuses(t, func(t *testing.T) cart.Statuses { return newTables(t).statuses() })
}

func TestStatusesOnABusyTable(t *testing.T) {
	carttest.Statuses(t, func(t *testing.T) cart.Statuses {
		tb := newTables(t)
		tb.Add(proxy.Unprocessed)
		tb.Add(proxy.On(proxy.StaleReads, "BatchGetItem"))
		return tb.statuses()
	})
}

func TestDocuments(t *testing.T) {
	carttest.Documents(t, func(t *testing.T) cart.Documents {
		tb := newTables(t)
		tb.Add(proxy.StaleReads)
		return dynamo.NewDocuments(tb.cfg, tb.prefix)
	})
}

func TestARetryThatFailsItsOwnConditionHasStillWorked(t *testing.T) {
	tb := newTables(t)
	var writes atomic.Int64
	tb.Add(proxy.On(proxy.When(func(proxy.Call) bool { return writes.Add(1)%2 == 1 }, proxy.FailAfterApplying), "PutItem", "UpdateItem"))
	request := carttest.Request("u")
	created, err := tb.statuses().Create(t.Context(), []cart.Request{request})
	check(t, err)
	claimed, err := tb.statuses().UpdateIfQueuing(t.Context(), []cart.StatusItem{request.Claimed()})
	check(t, err)
	if created[0] != request.Queued() || claimed[0] != request.Claimed() || writes.Load() != 4 {
		t.Errorf("after %d writes: created %+v, claimed %+v", writes.Load(), created, claimed)
	}
}

func TestAFailedWriteLeavesItsNeighboursAnswered(t *testing.T) {
	tb := newTables(t)
	good, bad := carttest.Request("good"), carttest.Request("bad")
	tb.Add(proxy.When(func(call proxy.Call) bool { return bytes.Contains(call.Body, []byte(bad.ID)) }, proxy.Throttle))
	statusItems, err := tb.statuses().Create(t.Context(), []cart.Request{good, bad})
	if err == nil || statusItems[0] != good.Queued() || statusItems[1].Exists() {
		t.Errorf("got %+v, %v", statusItems, err)
	}
}

func TestARequestCostsTwoCallsAndAShareOfBatches(t *testing.T) {
	tb := newTables(t)
	live(t, tb.statuses(), 200, func(i int) string { return fmt.Sprint("u", i) })
	want := map[string]int{"PutItem": 200, "UpdateItem": 200, "BatchWriteItem": 8, "BatchGetItem": 2}
	if got := tb.takeCalls(); !maps.Equal(got, want) {
		t.Errorf("calls: got %v, want %v", got, want)
	}
}

func TestABusySourceIsThinnedInTheIndex(t *testing.T) {
	statuses := newTables(t).statuses()
	began := time.Now().Unix()
	live(t, statuses, 300, func(int) string { return "bot" })
	listed, err := statuses.BySource(t.Context(), "bot", 1000)
	check(t, err)
	if limit := 10 * int(time.Now().Unix()-began+1); len(listed) < 10 || len(listed) > limit {
		t.Errorf("%d requests are indexed, want 10 to %d", len(listed), limit)
	}
}

func TestAnExpiredItemIsMissing(t *testing.T) {
	statuses := newTables(t).statuses()
	old, fresh := carttest.Request("u"), carttest.Request("u")
	old.AcceptedAt, fresh.ID = old.AcceptedAt.Add(-2*time.Hour), old.ID
	_, err := statuses.Create(t.Context(), []cart.Request{old})
	check(t, err)
	read, err := statuses.Get(t.Context(), []string{old.ID})
	check(t, err)
	claimed, err := statuses.UpdateIfQueuing(t.Context(), []cart.StatusItem{old.Claimed()})
	check(t, err)
	created, err := statuses.Create(t.Context(), []cart.Request{fresh})
	check(t, err)
	if read[0].Exists() || claimed[0].Exists() || created[0] != fresh.Queued() {
		t.Errorf("read %+v, claimed %+v, created %+v", read, claimed, created)
	}
}

func TestTheLargestItemIsOneWriteUnit(t *testing.T) {
	tb := newTables(t)
	longest := strings.Repeat("x", cart.MaxNameBytes)
	request := carttest.Request(longest)
	request.Nonce, request.Fingerprint, request.LineRevision = math.MinInt64, math.MinInt64, math.MaxInt64
	check(t, tb.statuses().Finish(t.Context(), []cart.StatusItem{request.Decided(cart.Outcome{Reason: cart.LimitExceeded, SKU: longest, MayReturn: true})}))
	out, err := dynamodb.NewFromConfig(emulators.Config()).DeleteItem(t.Context(), &dynamodb.DeleteItemInput{
		TableName: aws.String(tb.prefix + "-requests"), Key: awsconf.Item{"id": awsconf.String(request.ID)},
		ReturnValues: types.ReturnValueAllOld, ReturnConsumedCapacity: types.ReturnConsumedCapacityTotal,
	})
	check(t, err)
	if units := *out.ConsumedCapacity.CapacityUnits; units != 1 || out.Attributes["indexed_source"] == nil {
		t.Errorf("%v units for %v", units, out.Attributes)
	}
}

func TestANewerItemIsAnErrorNotAGuess(t *testing.T) {
	tb := newTables(t)
	id := cart.RequestID("u", "")
	_, err := dynamodb.NewFromConfig(tb.cfg).PutItem(t.Context(), &dynamodb.PutItemInput{
		TableName: aws.String(tb.prefix + "-requests"), Item: awsconf.Item{"id": awsconf.String(id), "v": awsconf.Number(2)},
	})
	check(t, err)
	if _, err := tb.statuses().Get(t.Context(), []string{id}); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("got %v", err)
	}
}

func TestListSweepsWhatExpiredLongAgo(t *testing.T) {
	tb := newTables(t)
	documents := dynamo.NewDocuments(tb.cfg, tb.prefix)
	check(t, documents.Put(t.Context(), cart.Document{Kind: "report", Key: "gone", ExpiresAt: time.Now().Add(-time.Hour)}))
	for range 3 {
		_, err := documents.List(t.Context(), "report")
		check(t, err)
	}
	if calls := tb.takeCalls(); calls["DeleteItem"] != 1 {
		t.Errorf("calls: %v, want one DeleteItem", calls)
	}
}

func TestSetupIsRepeatable(t *testing.T) {
	tb := newTables(t)
	// Dynalite has no TTL, so this is how DynamoDB answers after the first setup.
	tb.Add(proxy.On(func(proxy.Call, proxy.Next) proxy.Reply {
		return proxy.Reply{Status: http.StatusOK, Body: []byte(`{"TimeToLiveDescription":{"TimeToLiveStatus":"ENABLING"}}`)}
	}, "DescribeTimeToLive"))
	check(t, dynamo.Setup(t.Context(), tb.cfg, tb.prefix, slog.New(slog.DiscardHandler)))
	if calls := tb.takeCalls(); !maps.Equal(calls, map[string]int{"DescribeTable": 2}) {
		t.Errorf("a second setup made the calls %v", calls)
	}
}

func TestSetupRefusesSomeoneElsesTable(t *testing.T) {
	cfg, log := emulators.Config(), slog.New(slog.DiscardHandler)
	check(t, awsconf.EnsureTable(t.Context(), dynamodb.NewFromConfig(cfg), &dynamodb.CreateTableInput{
		TableName: aws.String("foreign-requests"), KeySchema: awsconf.Key("pk"),
		AttributeDefinitions: []types.AttributeDefinition{awsconf.Attribute("pk", types.ScalarAttributeTypeS)},
	}, log))
	if err := dynamo.Setup(t.Context(), cfg, "foreign", log); err == nil || !strings.Contains(err.Error(), "another prefix") {
		t.Errorf("got %v", err)
	}
}

// live takes n requests through their whole life, each step as one batch.
func live(t *testing.T, statuses cart.Statuses, n int, user func(int) string) {
	t.Helper()
	requests, claims, results, ids := make([]cart.Request, n), make([]cart.StatusItem, n), make([]cart.StatusItem, n), make([]string, n)
	for i := range n {
		request := carttest.Request(user(i))
		requests[i], claims[i], results[i], ids[i] = request, request.Claimed(), request.Decided(cart.Outcome{}), request.ID
	}
	_, err := statuses.Create(t.Context(), requests)
	check(t, err)
	_, err = statuses.UpdateIfQueuing(t.Context(), claims)
	check(t, err)
	check(t, statuses.Finish(t.Context(), results))
	_, err = statuses.Get(t.Context(), ids)
	check(t, err)
}
