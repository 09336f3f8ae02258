//go:build chaos

package chaos

import "testing"

const longRequests = 200_000

func TestLongRunOnRoles(t *testing.T) {
	expectNone(t, run(t, startRoles(t, build(t, "cartq"), shortTimeout), plan{
		seed: *seed, shoppers: 512, requests: longRequests,
		tracks: []track{{kinds: processFaults, count: 70}, {kinds: networkFaults, count: 130}},
	}))
}

func TestLongRunOnServe(t *testing.T) {
	expectNone(t, run(t, startServe(t, build(t, "cartq"), shortTimeout), plan{
		seed: *seed, shoppers: 256, requests: longRequests, tracks: []track{{kinds: serveFaults, count: 60}},
	}))
}

func TestLongRunOnInstances(t *testing.T) {
	expectNone(t, run(t, startInstances(t, build(t, "cartq"), shortTimeout), plan{
		// Longer visits, or most of the time would go to orders, which each wait for the standby.
		seed: *seed, shoppers: 768, mostBaskets: 32, requests: longRequests,
		tracks: []track{{kinds: instanceFaults, count: 80}, {kinds: databaseFaults, count: 20}},
	}))
}

func TestMutantsAreCaught(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			found := run(t, startRoles(t, build(t, "cartq-"+m.name, m.overlay(t)), shortTimeout), plan{
				seed: *seed, shoppers: 128, requests: 3000, tracks: []track{{kinds: m.faults}},
			})
			if len(found[m.shows]) == 0 {
				t.Fatalf("the checker found nothing %s; it found %v", m.shows, found)
			}
			t.Logf("%s, %d times, such as: %s", m.shows, len(found[m.shows]), found[m.shows][0])
		})
	}
}
