package kinesis

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"
	"pgregory.net/rapid"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart/carttest"
)

func TestLeaseWritesAreFenced(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	ctx, table := t.Context(), newLeaseTable(emulators.Config(), q.hotStream())
	refused := func(what string, err error) {
		t.Helper()
		if !awsconf.ConditionFailed(err) {
			t.Errorf("%s: got %v, want a failed condition", what, err)
		}
	}
	at := func(l lease, beat int64, checkpoint string) lease {
		l.Beat, l.Checkpoint = beat, checkpoint
		return l
	}
	old := lease{ShardID: "s", Version: leaseVersion, AssignedTo: "old", Token: "a", Beat: 1}
	heir := lease{ShardID: "s", Version: leaseVersion, AssignedTo: "heir", Token: "b", Beat: 1}

	q.check(table.take(ctx, lease{}, old))
	q.check(table.take(ctx, lease{}, old)) // the SDK's retry
	refused("a second first taker", table.take(ctx, lease{}, heir))
	q.check(table.save(ctx, at(old, 3, "30")))
	refused("a delayed beat", table.save(ctx, at(old, 2, "20")))
	refused("taking a lease that has beaten since", table.take(ctx, old, heir))
	q.check(table.take(ctx, at(old, 3, ""), heir))
	refused("a former holder's checkpoint", table.save(ctx, at(old, 4, "10")))
	refused("asking a former holder", table.askFor(ctx, old, "third"))
	q.check(table.askFor(ctx, heir, "third"))
	q.check(table.save(ctx, at(heir, 2, "")))

	want := at(heir, 2, "30")
	want.WantedBy = "third"
	if got := q.leases(); !slices.Equal(got, []lease{want}) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALeaseLapsesOnlyWhileItsBeatStandsStill(t *testing.T) {
	shards, held := shardsNamed("s"), lease{ShardID: "s", AssignedTo: "a", Token: "t", Beat: 1}
	view, now := &snapshot{}, time.Now()
	look := func(after time.Duration) bool {
		now = now.Add(after)
		view = view.next(shards, []lease{held}, now, now)
		return view.mayTake("s", "b")
	}
	if look(0) || look(leaseDuration-time.Millisecond) {
		t.Error("the lease lapsed early")
	}
	held.Beat++
	if look(time.Hour) {
		t.Error("a renewed lease lapsed")
	}
	if !look(leaseDuration) {
		t.Error("a silent holder kept its lease")
	}
}

func TestAskingForShardsEndsInAnEvenSpread(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		workers := []string{"a", "b", "c", "d", "e"}[:rapid.IntRange(1, 5).Draw(t, "workers")]
		var leases []lease
		var shards []types.Shard
		for i, holder := range rapid.SliceOfN(rapid.SampledFrom(workers), 1, 20).Draw(t, "holders") {
			leases = append(leases, lease{ShardID: fmt.Sprint(i), AssignedTo: holder})
			shards = append(shards, shardsNamed(fmt.Sprint(i))...)
		}
		for range 2 * len(leases) {
			for _, worker := range workers {
				if wanted, found := new(snapshot).next(shards, leases, time.Time{}, time.Time{}).toAskFor(worker); found {
					leases[slices.Index(leases, wanted)].AssignedTo = worker
				}
			}
		}
		loads := make([]int, len(workers))
		for _, each := range leases {
			loads[slices.Index(workers, each.AssignedTo)]++
		}
		if slices.Max(loads)-slices.Min(loads) > 1 {
			t.Fatalf("loads: %v", loads)
		}
	})
}

func shardsNamed(id string) []types.Shard { return []types.Shard{{ShardId: aws.String(id)}} }

func TestAShardIsQuietOnlyLongAfterItsLastRecord(t *testing.T) {
	held := holdLease(leaseTable{}, lease{}, time.Now())
	later := time.Now().Add(3 * quietMargin)
	if held.caughtUp(time.Now().Add(quietMargin)); held.current().QuietAt != 0 {
		t.Error("quiet too soon")
	}
	if held.caughtUp(later); held.current().QuietAt != later.Add(-quietMargin).UnixMilli() {
		t.Errorf("QuietAt is %d, want the margin before the read", held.current().QuietAt)
	}
	if held.advance("7"); held.current().QuietAt != 0 {
		t.Error("still quiet after a record")
	}
}

func TestAQuietShardIsTakenUpFromItsRecentTime(t *testing.T) {
	t.Parallel()
	q := newQueue(t, 1)
	// This record stands for the idle stretch: a reader that pages through it gets it.
	skipped := q.publish(1)[0]
	time.Sleep(1100 * time.Millisecond)
	table, left := newLeaseTable(emulators.Config(), q.hotStream()), lease{ShardID: "shardId-000000000000", AssignedTo: "gone", Token: "t", Beat: 1}
	q.check(table.take(t.Context(), lease{}, left))
	left.AssignedTo, left.QuietAt = "", time.Now().UnixMilli()
	q.check(table.save(t.Context(), left))
	time.Sleep(1100 * time.Millisecond)
	next := q.publish(1)[0]

	inbox := carttest.Consume(t, q.consumer("heir"), nil)
	if inbox.Await(next); inbox.Has(skipped) {
		t.Error("the heir started from the shard's beginning")
	}
}
