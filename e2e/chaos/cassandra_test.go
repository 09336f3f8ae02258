//go:build chaos

package chaos

import (
	"flag"
	"testing"
)

var shrink = flag.Int("shrink", 1, "divides the requests and faults of the run on Cassandra")

func TestLongRunOnCassandra(t *testing.T) {
	expectNone(t, run(t, startOnCassandra(t, build(t, "cartq")), plan{
		seed: *seed, shoppers: 1024, patient: true, mostBaskets: 64, requests: 50_000 / *shrink,
		tracks: []track{{kinds: commitFaults, count: 3 * len(commitFaults) / *shrink}, {kinds: nodeFaults, count: 8 / *shrink}},
	}))
}
