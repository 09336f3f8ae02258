//go:build chaos

package chaos

import (
	"slices"
	"syscall"
	"testing"
	"time"
)

// These run with the default request timeout, and time what shoppers wait.

func TestInstancesDecideAgainSoonAfterAFault(t *testing.T) {
	must := func(t *testing.T, err error) {
		if err != nil {
			t.Error(err)
		}
	}
	const settle = 3 * time.Second
	for _, test := range []struct {
		name   string
		within time.Duration
		inject func(*testing.T, *deployment)
	}{
		{"each instance is killed in turn", 3 * time.Second, func(t *testing.T, d *deployment) {
			for _, victim := range d.processes {
				victim.Kill()
				time.Sleep(settle)
				must(t, victim.Start(t.Context()))
				time.Sleep(time.Second)
			}
		}},
		{"an instance is frozen", 3 * time.Second, func(t *testing.T, d *deployment) {
			must(t, d.processes[0].Signal(syscall.SIGSTOP))
			time.Sleep(2 * settle)
			must(t, d.processes[0].Signal(syscall.SIGCONT))
		}},
		{"each instance is restarted in turn", 3 * time.Second, func(t *testing.T, d *deployment) {
			must(t, rollingRestart.inject(t.Context(), d, nil))
		}},
		{"the primary is killed", 5 * time.Second, func(t *testing.T, d *deployment) {
			must(t, killPrimary.inject(t.Context(), d, nil))
		}},
		{"the primary's machine is lost", 5 * time.Second, func(t *testing.T, d *deployment) {
			must(t, losePrimary(2*settle).inject(t.Context(), d, nil))
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := startInstances(t, build(t, "cartq"))
			if _, err := stockShop(t.Context(), newClient(d)); err != nil {
				t.Fatal(err)
			}
			if test.name == "an instance is frozen" {
				// A call that reaches the frozen one waits for the client's own timeout.
				d.apis = []string{d.processes[1].URL, d.processes[2].URL}
			}
			waits := steadily(t, d, 200, func() {
				time.Sleep(settle)
				test.inject(t, d)
				time.Sleep(time.Second)
			})
			if longest := slices.Max(waits); longest > test.within {
				t.Errorf("the longest wait was %s", longest)
			}
		})
	}
}
