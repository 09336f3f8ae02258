package chaos

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"time"

	"cartq/e2e/chaos/proxy"
	"cartq/localstack"
)

// processFaults befall the split roles. They go in one track, so that no two
// reach for the same process.
var processFaults = []fault{
	kill("kill -9 an API", func(d *deployment) []*localstack.Process { return d.roles.APIs }),
	kill("kill -9 a worker", func(d *deployment) []*localstack.Process { return d.roles.Workers }),
	kill("kill -9 a backend", func(d *deployment) []*localstack.Process { return d.roles.Backends }),
	killAt("kill -9 an API between status and stream", step{role: "api", op: "PutRecords", before: true}),
	killAt("kill -9 an API between stream and answer", step{role: "api", op: "PutRecords"}),
	killAt("kill -9 a worker between read and claim", step{role: "worker", op: "UpdateItem", mention: "is_requested", before: true}),
	killAt("kill -9 a worker between claim and reserve", step{role: "worker", op: reserveOp, before: true}),
	killAt("kill -9 a worker between reserve and result", step{role: "worker", op: reserveOp}),
	killAt("kill -9 a worker between result and checkpoint", step{role: "worker", op: "BatchWriteItem"}),
	{"kill -9 both backends between commit and answer", killBackendsAfterCommit},
	freezeAt("freeze a worker with claims in hand, past its lease", step{role: "worker", op: reserveOp, before: true}, 6500*time.Millisecond, 9*time.Second),
	{"restart PostgreSQL", func(ctx context.Context, d *deployment, _ *rand.Rand) error { return d.roles.Postgres.Restart(ctx) }},
	{"crash PostgreSQL", func(ctx context.Context, d *deployment, _ *rand.Rand) error {
		return errors.Join(d.roles.Postgres.Crash(), d.roles.Postgres.Start(ctx))
	}},
	rollingRestart,
}

// serveFaults befall `cartq serve`.
var serveFaults = append([]fault{
	kill("kill -9", func(d *deployment) []*localstack.Process { return d.processes }),
	rollingRestart,
	freeze("freeze", time.Second, 4*time.Second),
}, diskFaults...)

var rollingRestart = fault{"restart every process in turn", func(ctx context.Context, d *deployment, _ *rand.Rand) error {
	for _, process := range d.processes {
		if err := process.Restart(ctx); err != nil {
			return err
		}
	}
	return nil
}}

const reserveOp = "reserve"

func kill(name string, role func(*deployment) []*localstack.Process) fault {
	return fault{name, func(ctx context.Context, d *deployment, random *rand.Rand) error {
		victim := role(d)[random.IntN(len(role(d)))]
		if !victim.Running() {
			return errors.New(victim.Name + " had died by itself")
		}
		victim.Kill()
		sleep(ctx, between(random, 0, 500*time.Millisecond))
		return victim.Start(ctx)
	}}
}

func freeze(name string, least, most time.Duration) fault {
	return fault{name, func(ctx context.Context, d *deployment, random *rand.Rand) error {
		victim := d.processes[random.IntN(len(d.processes))]
		if err := victim.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		sleep(ctx, between(random, least, most))
		return victim.Signal(syscall.SIGCONT)
	}}
}

// step is the moment just before or after a call is applied.
type step struct {
	role, op string
	// mention, if set, must be in the call's body.
	mention string
	before  bool
}

// intercept holds the next call at a step, runs act on its caller, and then drops
// the call or lets it go on.
func (d *deployment) intercept(ctx context.Context, at step, drop bool, act func(caller *localstack.Process)) error {
	arrived, acted := make(chan string), make(chan struct{})
	defer close(acted)
	hold := func(call proxy.Call) (dropped bool) {
		select {
		case arrived <- call.Caller:
			<-acted
			return drop
		default:
			return false
		}
	}
	defer d.proxy.Add(proxy.When(func(call proxy.Call) bool {
		return strings.HasPrefix(call.Caller, at.role) && call.Op == at.op && bytes.Contains(call.Body, []byte(at.mention))
	}, func(call proxy.Call, next proxy.Next) proxy.Reply {
		if at.before && hold(call) {
			return proxy.Reply{}
		}
		reply := next(call)
		if !at.before && reply.Status == http.StatusOK && hold(call) {
			return proxy.Reply{}
		}
		return reply
	}))()
	select {
	case caller := <-arrived:
		act(d.process(caller))
		return nil
	case <-time.After(patience):
		return errNeverMet
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errNeverMet = errors.New("no call met the fault")

func killAt(name string, at step) fault {
	return fault{name, func(ctx context.Context, d *deployment, _ *rand.Rand) error {
		var victim *localstack.Process
		if err := d.intercept(ctx, at, true, func(caller *localstack.Process) { victim = caller; victim.Kill() }); err != nil {
			return err
		}
		return victim.Start(ctx)
	}}
}

func killBackendsAfterCommit(ctx context.Context, d *deployment, _ *rand.Rand) error {
	err := d.intercept(ctx, step{role: "worker", op: reserveOp}, true, func(*localstack.Process) {
		for _, backend := range d.roles.Backends {
			backend.Kill()
		}
	})
	for _, backend := range d.roles.Backends {
		err = errors.Join(err, backend.Start(ctx))
	}
	return err
}

// freezeAt also holds back the caller's call, which so arrives after another process
// has done the same work.
func freezeAt(name string, at step, least, most time.Duration) fault {
	return fault{name, func(ctx context.Context, d *deployment, random *rand.Rand) error {
		var frozen error
		err := d.intercept(ctx, at, false, func(caller *localstack.Process) {
			frozen = caller.Signal(syscall.SIGSTOP)
			sleep(ctx, between(random, least, most))
			frozen = errors.Join(frozen, caller.Signal(syscall.SIGCONT))
		})
		return errors.Join(err, frozen)
	}}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}
