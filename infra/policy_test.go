//go:build infra

package infra

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/go-json-experiment/json"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

const (
	tableARN  = "arn:aws:dynamodb:us-east-1:123456789012:table/"
	streamARN = "arn:aws:kinesis:us-east-1:123456789012:stream/"
)

// use is one action of a role on one resource, in IAM's words.
type use struct{ role, action, resource string }

// beyondThisRun are the grants that a short run does not come to use.
var beyondThisRun = map[use]string{
	{"worker", "dynamodb:DeleteItem", tableARN + modulePrefix + "-hot-leases"}:    "for a shard that has aged out after a reshard",
	{"worker", "dynamodb:DeleteItem", tableARN + modulePrefix + "-normal-leases"}: "likewise",
	{"worker", "dynamodb:DeleteItem", tableARN + modulePrefix + "-hot-products"}:  "for a parked record that has expired",
}

// recorder notes the roles' calls to AWS.
type recorder struct {
	*proxy.Proxy
	mu      sync.Mutex
	made    map[use]bool
	streams map[string]string // by shard iterator, which is all that GetRecords names
}

func recordCalls(t *testing.T) *recorder {
	r := &recorder{Proxy: proxy.New(), made: map[use]bool{}, streams: map[string]string{}}
	t.Cleanup(r.Close)
	r.Add(func(call proxy.Call, next proxy.Next) proxy.Reply {
		reply := next(call)
		if call.Service != proxy.Backend {
			if err := r.note(call, reply); err != nil {
				t.Error(err)
			}
		}
		return reply
	})
	return r
}

// interpose puts the recorder in front of the backend, the only host so far, so
// that a rule can fail its calls.
func (r *recorder) interpose(t *testing.T, hosts network) {
	for name, address := range hosts {
		hosts[name] = hostOf(t, r.Listen("caller", proxy.Backend, "http://"+address))
	}
}

func (r *recorder) note(call proxy.Call, reply proxy.Reply) error {
	var in, out struct {
		TableName, IndexName, StreamName, ShardIterator, NextShardIterator string
		RequestItems                                                       map[string]any
	}
	if err := json.Unmarshal(call.Body, &in); err != nil {
		return fmt.Errorf("reading %s: %w", call.Op, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	add := func(resource string) {
		r.made[use{call.Caller, strings.ToLower(string(call.Service)) + ":" + call.Op, resource}] = true
	}
	switch {
	case call.Service == proxy.Kinesis:
		stream := cmp.Or(in.StreamName, r.streams[in.ShardIterator])
		add(streamARN + stream)
		if json.Unmarshal(reply.Body, &out) == nil {
			r.streams[cmp.Or(out.ShardIterator, out.NextShardIterator)] = stream
		}
	case in.RequestItems != nil:
		for table := range in.RequestItems {
			add(tableARN + table)
		}
	case in.IndexName != "":
		add(tableARN + in.TableName + "/index/" + in.IndexName)
	default:
		add(tableARN + in.TableName)
	}
	return nil
}

// compare holds a role's policy to its calls, both ways. It knows no wildcards,
// so a policy with one fails.
func (r *recorder) compare(t *testing.T, role, policy string) {
	t.Helper()
	var document struct {
		Version   string
		Statement []struct {
			Effect           string
			Action, Resource []string
		}
	}
	check(t, json.Unmarshal([]byte(policy), &document, json.RejectUnknownMembers(true)))
	granted := map[use]bool{}
	for _, statement := range document.Statement {
		for _, action := range statement.Action {
			for _, resource := range statement.Resource {
				granted[use{role, action, resource}] = statement.Effect == "Allow"
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for u := range r.made {
		if u.role == role && !granted[u] {
			t.Errorf("%s called %s on %s, which its policy does not grant", role, u.action, u.resource)
		}
	}
	for u := range granted {
		if !r.made[u] && beyondThisRun[u] == "" {
			t.Errorf("%s is granted %s on %s, which it never called", role, u.action, u.resource)
		}
	}
}

// takeRarePaths makes the roles use what a plain purchase does not.
func takeRarePaths(t *testing.T, admin *client.Client, calls *recorder, aws localstack.Endpoints) {
	t.Helper()
	ctx := t.Context()
	must(client.Collect(admin.SourceRequests(ctx, "ann")))(t)
	check(t, admin.UnmarkHot(ctx, "HOT"))

	must(kinesis.NewFromConfig(aws.Config()).PutRecord(ctx, &kinesis.PutRecordInput{
		StreamName: new(modulePrefix + "-normal"), PartitionKey: new("key"), Data: []byte("not a record"),
	}))(t)
	eventually(t, func() error {
		if parked := must(client.Collect(admin.Parked(ctx)))(t); len(parked) != 1 {
			return fmt.Errorf("%d records are parked, want 1", len(parked))
		}
		return nil
	})

	for _, outage := range []struct {
		role, op string
		want     cart.Status
	}{
		{"caller", "reserve", cart.Rejected},    // claimed and never decided, so the API settles it
		{"worker", "UpdateItem", cart.TimedOut}, // never claimed, so the API times it out
	} {
		end := calls.Add(func(call proxy.Call, next proxy.Next) proxy.Reply {
			if call.Caller == outage.role && call.Op == outage.op {
				return proxy.Reply{Status: http.StatusServiceUnavailable}
			}
			return next(call)
		})
		eventually(t, func() error {
			result, err := admin.Add(ctx, basket("bob", "MUG"))
			if err == nil && result.Status != outage.want {
				err = fmt.Errorf("without %s a request ends as %+v, want %s", outage.op, result, outage.want)
			}
			return err
		})
		end()
	}
}
