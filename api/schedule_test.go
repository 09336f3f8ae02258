package api

import (
	"slices"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/control"
)

func TestFirstPollFollowsTheLanesQuickestRecentResult(t *testing.T) {
	const ms, interval = time.Millisecond, 40 * time.Millisecond
	for name, test := range map[string]struct {
		lane cart.Lane
		// Results of the hot lane were seen at these ages, so long ago.
		ages      []time.Duration
		ago, want time.Duration
	}{
		"nothing known":     {cart.Hot, nil, 0, interval},
		"the quickest":      {cart.Hot, []time.Duration{400 * ms, 200 * ms, 300 * ms}, 0, 160 * ms},
		"a long queue":      {cart.Hot, []time.Duration{8 * time.Second}, 0, longestHead},
		"the other lane":    {cart.Normal, []time.Duration{400 * ms}, 0, interval},
		"after a quiet gap": {cart.Hot, []time.Duration{400 * ms}, lately, interval},
	} {
		ws, now := newWaiters(1, interval), time.Now()
		seenAt := now.Add(-test.ago)
		for _, age := range test.ages {
			ws.sight([]cart.StatusItem{cart.Acceptance{Lane: cart.Hot, AcceptedAt: seenAt.Add(-age)}.Decided(cart.Outcome{})}, seenAt)
		}
		ws.schedule(ws.join("id"), &cart.Acceptance{Lane: test.lane, AcceptedAt: now}, now, 0)
		if early, onTime := ws.due(now.Add(test.want/2), test.lane), ws.due(now.Add(test.want), test.lane); len(early) != 0 || len(onTime) != 1 {
			t.Errorf("%s: due %v halfway to %s, and %v then", name, early, test.want, onTime)
		}
	}
}

func TestResolveSchedulesTheFirstPoll(t *testing.T) {
	const interval = 40 * time.Millisecond
	s := &Server{cfg: Config{PollInterval: interval, Hub: control.New(control.Config{})}, waiters: newWaiters(1, interval)}
	s.cfg.Hub.JoinAsAPI(time.Hour)
	statusItem := cart.Acceptance{ID: "id", Lane: cart.Hot, Deadline: time.Now().Add(time.Hour)}.Queued()
	if err := s.resolve(t.Context(), &statusItem, s.waiters.join(statusItem.ID), 0); err != nil {
		t.Fatal(err)
	}
	if due := s.waiters.due(time.Now().Add(interval), cart.Hot); len(due) != 1 {
		t.Errorf("due after one interval: %v", due)
	}
}

func TestARequestBehindABacklogIsSeldomPolledBeforeItsTurn(t *testing.T) {
	ws, start := newWaiters(1, 40*time.Millisecond), time.Now()
	ws.schedule(ws.join("id"), &cart.Acceptance{Lane: cart.Hot, AcceptedAt: start}, start, 7*time.Second)
	var polls []time.Duration
	for after := time.Duration(0); after <= 8*time.Second; after += 100 * time.Millisecond {
		if len(ws.due(start.Add(after), cart.Normal)) > 0 {
			t.Fatal("polled with the other lane")
		}
		if len(ws.due(start.Add(after), cart.Hot)) > 0 {
			polls = append(polls, after)
		}
	}
	beforeTurn := slices.IndexFunc(polls, func(after time.Duration) bool { return after > 6900*time.Millisecond })
	if beforeTurn < 2 || beforeTurn > 7 || polls[0] < longestPause/2 || polls[0] > longestPause {
		t.Errorf("polled after %v", polls)
	}
}
