package kinesis

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/e2e/chaos/proxy"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

func TestAHotProductPassesAShardsRecordLimitInOrder(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	var calls atomic.Int64
	q.proxy.Add(proxy.On(func(call proxy.Call, next proxy.Next) proxy.Reply {
		var put struct{ Records []struct{ Data []byte } }
		if err := json.Unmarshal(call.Body, &put); err != nil || len(put.Records) != 1 || len(put.Records[0].Data) > maxRecordBytes {
			t.Errorf("a call must carry one small record of a product: %d bytes, error %v", len(call.Body), err)
		}
		if calls.Add(1) == 1 { // a later record must not overtake this one
			return proxy.PartialPuts(call, next)
		}
		return next(call)
	}, "PutRecords"))
	requests := make([]cart.Request, 2500)
	for i := range requests {
		requests[i] = carttest.HotRequest("u", "SKU")
	}
	q.check(q.publisher().Publish(t.Context(), cart.Hot, requests))
	if calls.Load() > 5 {
		t.Errorf("%d calls", calls.Load())
	}
	carttest.Consume(t, q.consumer("worker"), nil).AwaitInOrder(requests)
}

func TestManyProductsAreSplitIntoCallsThatKinesisTakes(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 2)
	carttest.Consume(t, q.consumer("worker"), nil).AwaitInOrder(q.publish(maxCallRecords + 1))
}

func TestANormalBatchIsSpreadOverPartitionKeys(t *testing.T) {
	requests := make([]cart.Request, 10*cart.NormalRun)
	if keys := len(partitions(cart.Normal, requests)); keys != 10 {
		t.Errorf("%d keys", keys)
	}
}

func TestARecordThatIsAlwaysRefusedIsAnError(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	q.proxy.Add(proxy.PartialPuts)
	err := q.publisher().Publish(t.Context(), cart.Normal, []cart.Request{carttest.Request("u")})
	if !strings.Contains(fmt.Sprint(err), "ProvisionedThroughputExceeded") {
		t.Errorf("got %v", err)
	}
}

func TestRecordsAreCompressedOnlyWhileEveryWorkerReadsThat(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	var firstByte atomic.Int64
	q.proxy.Add(proxy.On(func(call proxy.Call, next proxy.Next) proxy.Reply {
		var put struct{ Records []struct{ Data []byte } }
		if json.Unmarshal(call.Body, &put) == nil {
			firstByte.Store(int64(put.Records[0].Data[0]))
		}
		return next(call)
	}, "PutRecords"))
	var sent []cart.Request
	for reads, want := range []int64{'{', '{', '{', cart.PackedRecordVersion} {
		publisher, request := q.publisher(), carttest.HotRequest("u", "SKU")
		publisher.WorkersRead = func(time.Time) int { return reads }
		q.check(publisher.Publish(t.Context(), cart.Hot, []cart.Request{request}))
		if sent = append(sent, request); firstByte.Load() != want {
			t.Errorf("for workers that read format %d, a record starts with byte %d", reads, firstByte.Load())
		}
	}
	carttest.Consume(t, q.consumer("worker"), nil).AwaitInOrder(sent)
}
