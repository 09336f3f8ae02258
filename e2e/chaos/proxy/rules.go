package proxy

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const throttled = "ProvisionedThroughputExceededException"

// When applies rule to the calls that match.
func When(matches func(Call) bool, rule Rule) Rule {
	return func(call Call, next Next) Reply {
		if matches(call) {
			return rule(call, next)
		}
		return next(call)
	}
}

// On applies rule to the given operations.
func On(rule Rule, ops ...string) Rule {
	return When(func(call Call) bool { return slices.Contains(ops, call.Op) }, rule)
}

// Sometimes applies rule to a share of the calls.
func Sometimes(share float64, seed uint64, rule Rule) Rule {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return When(func(Call) bool {
		mu.Lock()
		defer mu.Unlock()
		return random.Float64() < share
	}, rule)
}

// Throttle refuses a call without applying it.
func Throttle(call Call, _ Next) Reply {
	if call.Service == Backend {
		return Reply{Status: http.StatusServiceUnavailable}
	}
	return awsError(http.StatusBadRequest, throttled)
}

// FailAfterApplying applies a call and answers with a server error.
func FailAfterApplying(call Call, next Next) Reply {
	next(call)
	return awsError(http.StatusInternalServerError, "InternalServerError")
}

// LoseReply applies a call and drops the connection.
func LoseReply(call Call, next Next) Reply {
	next(call)
	return Reply{}
}

// Drop drops the connection without applying the call.
func Drop(Call, Next) Reply { return Reply{} }

// SlowReply applies a call and holds back its answer, which is stale on arrival.
func SlowReply(by time.Duration) Rule {
	return func(call Call, next Next) Reply {
		defer time.Sleep(by)
		return next(call)
	}
}

// ApplyLate drops the connection and applies the call later, behind its own retry.
func ApplyLate(by time.Duration) Rule {
	return func(call Call, next Next) Reply {
		time.AfterFunc(by, func() { next(call) })
		return Reply{}
	}
}

func awsError(status int, code string) Reply {
	return Reply{Status: status, Body: fmt.Appendf(nil, `{"__type":%q,"message":"injected by the proxy"}`, code)}
}

// object is JSON that a rule changes in part.
type object = map[string]jsontext.Value

// decode and encode panic: they handle only what the SDK and the emulators wrote.
func decode[T any](data []byte) (value T) {
	if len(data) > 0 {
		if err := json.Unmarshal(data, &value); err != nil {
			panic(fmt.Errorf("proxy: %w in %s", err, data))
		}
	}
	return value
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// with returns a JSON object with one member replaced.
func with(data []byte, name string, value any) []byte {
	members := decode[object](data)
	members[name] = encode(value)
	return encode(members)
}
