package kinesis

import (
	"context"
	"crypto/md5"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"cartq/e2e/chaos/proxy"
	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

func TestQueue(t *testing.T) {
	t.Parallel()
	carttest.Queue(t, func(t *testing.T) (cart.Publisher, cart.Consumer) {
		q := newQueue(t, 2)
		return q.publisher(), q.consumer("worker")
	})
}

func TestQueueThroughFaults(t *testing.T) {
	t.Parallel()
	carttest.Queue(t, func(t *testing.T) (cart.Publisher, cart.Consumer) {
		q := newQueue(t, 2)
		q.proxy.Add(proxy.Duplicate)
		q.proxy.Add(proxy.StaleReads)
		q.proxy.Add(proxy.On(proxy.Sometimes(0.2, 1, proxy.PartialPuts), "PutRecords"))
		q.proxy.Add(proxy.On(proxy.Sometimes(0.1, 2, proxy.ExpireIterators), "GetRecords"))
		q.proxy.Add(proxy.On(proxy.Sometimes(0.2, 3, proxy.LoseReply), "UpdateItem", "GetRecords"))
		return q.publisher(), q.consumer("worker")
	})
}

func TestBothEndsRecoverFromAStartBeforeSetup(t *testing.T) {
	t.Parallel()
	q := queueBeforeSetup(t)
	publisher, consumer := q.publisher(), q.consumer("early")
	inbox := carttest.Consume(t, consumer, nil)
	carttest.Eventually(t, "the consumer has missed its stream", func() bool { return !errors.Is(consumer.Ready(t.Context()), errNotStarted) })
	if publisher.Ready(t.Context()) == nil || consumer.Ready(t.Context()) == nil {
		t.Error("ready with no streams")
	}
	q.setup(1)
	inbox.Await(q.publish(1)[0])
	q.check(publisher.Ready(t.Context()))
	carttest.Eventually(t, "the consumer is ready", func() bool { return consumer.Ready(t.Context()) == nil })
}

func TestAWorkerIsReadyOnlyOnceItHasPagedThroughIdleTime(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	var reads atomic.Int32
	reachTheTip := q.proxy.Add(proxy.On(func(call proxy.Call, next proxy.Next) proxy.Reply {
		reads.Add(1)
		return proxy.FarBehind(call, next)
	}, "GetRecords"))
	consumer := q.consumer("first")
	carttest.Consume(t, consumer, nil)
	carttest.Eventually(t, "the shards are being read", func() bool {
		if consumer.Ready(t.Context()) == nil {
			t.Fatal("ready while hours behind")
		}
		return reads.Load() > 12
	})
	reachTheTip()
	carttest.Eventually(t, "the consumer is ready", func() bool { return consumer.Ready(t.Context()) == nil })
}

func TestAThrottleWidensTheTimeBetweenReads(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	consumer := q.consumer("worker")
	hot := consumer.watchers[cart.Hot]
	if got := hot.readInterval(); got != readInterval {
		t.Errorf("before any throttle: %s", got)
	}
	q.proxy.Add(proxy.On(proxy.Throttle, "GetRecords"))
	carttest.Consume(t, consumer, nil)
	carttest.Eventually(t, "reads are further apart", func() bool { return hot.readInterval() == throttledReadInterval })
}

func TestShardsSpreadAndAreHandedOverWithTheirCheckpoints(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 4)
	first := carttest.Consume(t, q.consumer("first"), nil)
	before := q.publish(40)
	first.AwaitInOrder(before)

	second := carttest.Consume(t, q.consumer("second"), nil)
	q.awaitHolders(map[string]int{"first": 2, "second": 2})
	first.Stop()
	if slices.ContainsFunc(q.leases(), func(l lease) bool { return l.AssignedTo == "first" }) {
		t.Errorf("a clean stop left leases behind: %+v", q.leases())
	}
	second.AwaitInOrder(q.publish(40))
	if slices.ContainsFunc(before, second.Has) {
		t.Error("finished work was delivered again")
	}
}

func TestABlockedHandlerKeepsItsLease(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 2)
	var blocked atomic.Int64
	unblock := make(chan struct{})
	first := carttest.Consume(t, q.consumer("first"), func(ctx context.Context, _ cart.Delivery) error {
		blocked.Add(1)
		select {
		case <-unblock:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	requests := q.publish(20)
	carttest.Eventually(t, "both shards are blocked", func() bool { return blocked.Load() == 2 })
	second := carttest.Consume(t, q.consumer("second"), nil)
	time.Sleep(leaseDuration + 2*snapshotInterval)
	close(unblock)

	first.AwaitInOrder(requests)
	q.awaitHolders(map[string]int{"first": 1, "second": 1})
	if slices.ContainsFunc(requests, second.Has) {
		t.Error("a shard was taken in the middle of a delivery")
	}
}

func TestACutOffWorkerStopsBeforeAnotherStarts(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	var inHand atomic.Bool
	carttest.Consume(t, q.consumer("cut-off"), func(ctx context.Context, _ cart.Delivery) error {
		inHand.Store(true)
		defer inHand.Store(false)
		<-ctx.Done()
		return ctx.Err()
	})
	request := q.publish(1)[0]
	carttest.Eventually(t, "the delivery is in hand", inHand.Load)
	q.proxy.Add(proxy.When(func(call proxy.Call) bool { return call.Caller == "cut-off" }, proxy.Drop))
	carttest.Consume(t, q.consumer("heir"), func(context.Context, cart.Delivery) error {
		if inHand.Load() {
			t.Error("two workers had the shard at once")
		}
		return nil
	}).Await(request)
}

func TestOrderIsKeptThroughASplitAndAMerge(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	sent := q.publish(20)
	q.check(emulators.Split(t.Context(), q.hotStream()))
	sent = append(sent, q.publish(20)...)
	// Kinesalite dates a child's first records up to a second ahead, and ends the
	// shard by date.
	time.Sleep(2 * time.Second)
	q.check(emulators.Merge(t.Context(), q.hotStream()))
	sent = append(sent, q.publish(20)...)
	carttest.Consume(t, q.consumer("worker"), func(_ context.Context, delivery cart.Delivery) error {
		if delivery.Shard == "shardId-000000000002" { // the parent that KCL alone would not wait for
			time.Sleep(2 * time.Second)
		}
		return nil
	}).AwaitInOrder(sent)
}

func TestUnreadableRecordsAreHandedOverAndStallNothing(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	const aggregateMagic, notProtobuf = "\xf3\x89\x9a\xc2", "\xff\xff"
	digest := md5.Sum([]byte(notProtobuf))
	bad := []string{"not JSON", `{"v":99}`, aggregateMagic + notProtobuf + string(digest[:])}
	for _, data := range bad {
		_, err := kinesis.NewFromConfig(emulators.Config()).PutRecord(t.Context(),
			&kinesis.PutRecordInput{StreamName: aws.String(q.hotStream()), PartitionKey: aws.String("k"), Data: []byte(data)})
		q.check(err)
	}
	var got []string
	carttest.Consume(t, q.consumer("worker"), func(_ context.Context, delivery cart.Delivery) error {
		for _, record := range delivery.Unreadable {
			if record.Sequence != "" && record.Cause != "" {
				got = append(got, string(record.Data))
			}
		}
		return nil
	}).Await(q.publish(1)[0])
	if !slices.Equal(got, bad) {
		t.Errorf("unreadable: got %q, want %q", got, bad)
	}
}

func TestSetupKeepsCheckpointsOnlyWithTheirStream(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	inbox := carttest.Consume(t, q.consumer("worker"), nil)
	inbox.Await(q.publish(1)[0])
	inbox.Stop()
	q.setup(1)
	if leases := q.leases(); len(leases) != 1 || leases[0].Checkpoint == "" {
		t.Errorf("after a second setup: %+v", leases)
	}
	_, err := kinesis.NewFromConfig(emulators.Config()).DeleteStream(t.Context(), &kinesis.DeleteStreamInput{StreamName: aws.String(q.hotStream())})
	q.check(err)
	q.setup(1)
	if leases := q.leases(); len(leases) != 0 {
		t.Errorf("a new stream has the leases %+v", leases)
	}
}
