package chaos

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"cartq/localstack"
)

// instanceFaults befall several `cartq serve --database`.
var instanceFaults = []fault{
	kill("kill -9 an instance", func(d *deployment) []*localstack.Process { return d.processes }),
	freeze("freeze an instance past its lease", 2500*time.Millisecond, 3500*time.Millisecond),
	freeze("freeze an instance for about its lease, or less", 200*time.Millisecond, 2200*time.Millisecond),
	{"kill -9 every instance", func(ctx context.Context, d *deployment, _ *rand.Rand) error {
		for _, process := range d.processes {
			process.Kill()
		}
		return localstack.StartAll(ctx, d.processes)
	}},
	rollingRestart,
}

// databaseFaults befall their primary and its standby. Each ends with a standby
// that has every commit, as only such a one may be promoted.
var databaseFaults = []fault{
	killPrimary,
	losePrimary(3 * time.Second),
	{"crash the primary and restart it", func(ctx context.Context, d *deployment, _ *rand.Rand) error {
		return errors.Join(d.pair.Primary.Crash(), d.pair.Primary.Start(ctx), d.pair.AwaitStandby(ctx))
	}},
	{"crash the standby, which holds up every commit", func(ctx context.Context, d *deployment, random *rand.Rand) error {
		err := d.pair.Standby.Crash()
		sleep(ctx, between(random, 0, 2*time.Second))
		return errors.Join(err, d.pair.Standby.Start(ctx), d.pair.AwaitStandby(ctx))
	}},
}

var killPrimary = fault{"kill the primary and promote the standby", func(ctx context.Context, d *deployment, _ *rand.Rand) error {
	return errors.Join(d.pair.Primary.Crash(), d.pair.Promote(ctx), d.pair.Replicate(ctx))
}}

// losePrimary closes no connection until the instances have had time to move.
func losePrimary(silence time.Duration) fault {
	return fault{"lose the primary's machine and promote the standby", func(ctx context.Context, d *deployment, _ *rand.Rand) error {
		err := errors.Join(d.pair.Primary.Freeze(ctx), d.pair.Promote(ctx))
		sleep(ctx, silence)
		return errors.Join(err, d.pair.Replicate(ctx))
	}}
}
