package chaos

import (
	"flag"
	"testing"

	"cartq/e2e/chaos/checker"
	"cartq/localstack"
)

var seed = flag.Uint64("seed", 1, "picks the faults, their order and the baskets")

var shortTimeout = "CARTQ_REQUEST_TIMEOUT=" + requestTimeout.String()

// TestShortRun injects every kind of fault once, into a binary that is built
// with the race detector.
func TestShortRun(t *testing.T) {
	binary := build(t, "cartq-race", "-race", "-gcflags=modernc.org/sqlite/lib=-race=false") // as in the Makefile, to share its build cache
	t.Run("roles", func(t *testing.T) {
		t.Parallel()
		expectNone(t, run(t, startRoles(t, binary, shortTimeout), plan{
			seed: *seed, shoppers: 48, requests: 400, tracks: []track{{kinds: processFaults}, {kinds: networkFaults}},
		}))
	})
	t.Run("instances", func(t *testing.T) {
		t.Parallel()
		expectNone(t, run(t, startInstances(t, binary, shortTimeout), plan{
			seed: *seed, shoppers: 24, requests: 800, tracks: []track{{kinds: instanceFaults}, {kinds: databaseFaults}},
		}))
	})
	t.Run("serve", func(t *testing.T) {
		t.Parallel()
		expectNone(t, run(t, startServe(t, binary, shortTimeout), plan{
			seed: *seed, shoppers: 16, requests: 800, tracks: []track{{kinds: serveFaults}},
		}))
	})
}

// The mutants are built and run only by the long run. This notices at once when
// the text that one replaces is gone.
func TestMutantsStillApply(t *testing.T) {
	for _, m := range mutants {
		m.overlay(t)
	}
}

func build(t *testing.T, name string, flags ...string) string {
	t.Helper()
	binary, err := localstack.Build(t.Context(), name, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

func expectNone(t *testing.T, found checker.Violations) {
	t.Helper()
	for kind, violations := range found {
		t.Errorf("%s, %d times; the first:", kind, len(violations))
		for _, violation := range violations[:min(len(violations), 5)] {
			t.Log(violation)
		}
	}
}
