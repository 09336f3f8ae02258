package results

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
)

const ms, interval = time.Millisecond, 40 * time.Millisecond

// aged is a store in which the hot lane's requests are final at some ages.
type aged struct {
	cart.Statuses
	ages []time.Duration
}

func (a aged) Get(context.Context, []string) (items []cart.StatusItem, _ error) {
	for _, age := range a.ages {
		items = append(items, cart.Acceptance{Lane: cart.Hot, AcceptedAt: time.Now().Add(-age)}.Decided(cart.Outcome{}))
	}
	return items, nil
}

func TestFirstPollFollowsTheLanesQuickestRecentResult(t *testing.T) {
	for name, test := range map[string]struct {
		lane cart.Lane
		// Results of the hot lane were seen at these ages, so long ago.
		ages      []time.Duration
		ago, want time.Duration
	}{
		"nothing known":     {cart.Hot, nil, 0, interval},
		"the quickest":      {cart.Hot, []time.Duration{400 * ms, 200 * ms, 300 * ms}, 0, 160 * ms},
		"a long queue":      {cart.Hot, []time.Duration{8 * time.Second}, 0, longestFirstPause},
		"the other lane":    {cart.Normal, []time.Duration{400 * ms}, 0, interval},
		"after a quiet gap": {cart.Hot, []time.Duration{400 * ms}, lately, interval},
	} {
		synctest.Test(t, func(t *testing.T) {
			p := Polling(aged{ages: test.ages}, interval, slog.Default()).(*poller)
			p.read(t.Context(), nil)
			time.Sleep(test.ago)
			now := time.Now()
			p.Watch(&cart.Acceptance{ID: "id", Lane: test.lane, AcceptedAt: now}, now)
			if early, onTime := p.due(now.Add(test.want/2), test.lane), p.due(now.Add(test.want), test.lane); len(early) != 0 || len(onTime) != 1 {
				t.Errorf("%s: due %v halfway to %s, and %v then", name, early, test.want, onTime)
			}
		})
	}
}

func TestARequestBehindABacklogIsSeldomPolledBeforeItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := Polling(nil, interval, slog.Default()).(*poller), time.Now()
		stop := p.Watch(&cart.Acceptance{ID: "id", Lane: cart.Hot, AcceptedAt: start}, start.Add(7*time.Second))
		var polls []time.Duration
		for after := time.Duration(0); after <= 8*time.Second; after += 100 * ms {
			if len(p.due(start.Add(after), cart.Normal)) > 0 {
				t.Fatal("polled with the other lane")
			}
			if len(p.due(start.Add(after), cart.Hot)) > 0 {
				polls = append(polls, after)
			}
		}
		beforeTurn := slices.IndexFunc(polls, func(after time.Duration) bool { return after > 6900*ms })
		if beforeTurn < 2 || beforeTurn > 7 || polls[0] < longestPause/2 || polls[0] > longestPause {
			t.Errorf("polled after %v", polls)
		}
		if stop(); len(p.due(start.Add(time.Hour), cart.Hot)) > 0 {
			t.Error("polled after the call has gone")
		}
	})
}

func TestPollsThinOutWithARequestsAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, now := Polling(nil, interval, slog.Default()).(*poller), time.Now()
		p.Watch(&cart.Acceptance{ID: "id", Lane: cart.Hot, AcceptedAt: now.Add(-2 * time.Second)}, now)
		for _, poll := range []struct {
			after time.Duration
			want  int
		}{{interval, 1}, {200 * ms, 0}, {600 * ms, 1}} {
			if due := p.due(now.Add(poll.after), cart.Hot); len(due) != poll.want {
				t.Errorf("due after %s: %v", poll.after, due)
			}
		}
	})
}
