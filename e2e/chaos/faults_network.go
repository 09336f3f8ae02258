package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	kinesissdk "github.com/aws/aws-sdk-go-v2/service/kinesis"

	"cartq/e2e/chaos/proxy"
	"cartq/pkg/cart"
	"cartq/pkg/kinesis"
)

// requestTimeout is shorter than a lease, so that in a run timeouts race with claims.
const requestTimeout = 3 * time.Second

var (
	duplicates   = spell("deliver every record twice", 1, proxy.Duplicate, "PutRecords")
	lostOutcomes = spell("lose the backend's outcomes", 0.5, proxy.LoseReply, reserveOp)
	lateRecords  = spell("hold records back past their deadline", 0.2, proxy.ApplyLate(requestTimeout+time.Second), "PutRecords")
)

// networkFaults come through the proxy or the streams. The real shard limits and
// stale reads are in force all the time.
var networkFaults = []fault{
	spell("throttle", 0.4, proxy.Throttle),
	spell("answer 500 after applying", 0.4, proxy.FailAfterApplying),
	spell("lose replies", 0.4, proxy.LoseReply),
	spell("slow replies", 0.3, proxy.SlowReply(400*time.Millisecond)),
	spell("hold replies past the caller's timeout", 0.02, proxy.SlowReply(3500*time.Millisecond)),
	spell("apply calls behind their retries", 0.2, proxy.ApplyLate(time.Second)),
	spell("refuse part of each PutRecords", 0.7, proxy.PartialPuts, "PutRecords"),
	spell("hand back batch items", 1, proxy.Unprocessed, "BatchWriteItem", "BatchGetItem"),
	spell("expire iterators", 0.2, proxy.ExpireIterators, "GetRecords"),
	spell("set the workers' clocks ahead", 1, proxy.Skew(-requestTimeout+100*time.Millisecond), "PutRecords"),
	duplicates, lostOutcomes, lateRecords,
	{"set the workers' clocks behind, and cut them off from the backend", lateWorkers},
	{"publish records that cannot be read", poison},
	{"split a shard and merge two", reshard},
}

// spell applies a rule to a share of the calls (of the given operations, or of
// all) from now until a while after it has first met one.
func spell(name string, share float64, rule proxy.Rule, ops ...string) fault {
	return fault{name, func(ctx context.Context, d *deployment, random *rand.Rand) error {
		met := make(chan struct{})
		meet := sync.OnceFunc(func() { close(met) })
		cast := proxy.Sometimes(share, random.Uint64(), func(call proxy.Call, next proxy.Next) proxy.Reply {
			meet()
			return rule(call, next)
		})
		if len(ops) > 0 {
			cast = proxy.On(cast, ops...)
		}
		defer d.proxy.Add(cast)()
		select {
		case <-met:
			sleep(ctx, between(random, 500*time.Millisecond, 1500*time.Millisecond))
		case <-time.After(patience):
			return errNeverMet
		case <-ctx.Done():
		}
		return ctx.Err()
	}}
}

// lateWorkers has workers claim what the API is timing out.
func lateWorkers(ctx context.Context, d *deployment, _ *rand.Rand) error {
	defer d.proxy.Add(proxy.Skew(4 * time.Second))()
	defer d.proxy.Add(proxy.When(func(call proxy.Call) bool {
		return call.Service == proxy.Backend && strings.HasPrefix(call.Caller, "worker")
	}, proxy.Drop))()
	sleep(ctx, requestTimeout)
	return ctx.Err()
}

// poison also waits for its records to be parked where an operator sees them.
func poison(ctx context.Context, d *deployment, random *rand.Rand) error {
	streams, mark := kinesissdk.NewFromConfig(d.roles.Endpoints.Config()), fmt.Sprintf("%016x", random.Uint64())
	for lane, data := range map[cart.Lane]string{cart.Hot: "\xff not JSON " + mark, cart.Normal: `{"v":99,"mark":"` + mark + `"}`} {
		_, err := streams.PutRecord(ctx, &kinesissdk.PutRecordInput{
			StreamName: aws.String(kinesis.StreamName(d.roles.Prefix, lane)), PartitionKey: &mark, Data: []byte(data),
		})
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c := newClient(d)
	defer c.http.CloseIdleConnections()
	for parked := 0; parked < 2; {
		parked = 0
		err := list(ctx, c, "/v1/admin/parked", func(record struct {
			Preview string `json:"preview"`
		}) {
			parked += strings.Count(record.Preview, mark)
		})
		if err != nil || !backOff(ctx) {
			return errors.Join(fmt.Errorf("%d of 2 records were parked", parked), err)
		}
	}
	return nil
}

func reshard(ctx context.Context, d *deployment, _ *rand.Rand) error {
	for _, change := range []func(context.Context, string) error{d.roles.Endpoints.Split, d.roles.Endpoints.Merge} {
		for _, lane := range cart.Lanes {
			if err := change(ctx, kinesis.StreamName(d.roles.Prefix, lane)); err != nil {
				return err
			}
		}
		sleep(ctx, 1500*time.Millisecond)
	}
	return nil
}
