package api

import (
	"testing"
	"time"

	"cartq/pkg/cart"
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
			ws.sight([]cart.Ticket{cart.Acceptance{Lane: cart.Hot, AcceptedAt: seenAt.Add(-age)}.Decided(cart.Outcome{})}, seenAt)
		}
		ws.schedule(ws.join("id"), &cart.Acceptance{Lane: test.lane, AcceptedAt: now}, now)
		if early, onTime := ws.due(now.Add(test.want-ms)), ws.due(now.Add(test.want)); len(early) != 0 || len(onTime) != 1 {
			t.Errorf("%s: due %v just before %s, and %v then", name, early, test.want, onTime)
		}
	}
}

func TestResolveSchedulesTheFirstPoll(t *testing.T) {
	const interval = 40 * time.Millisecond
	s := &Server{waiters: newWaiters(1, interval)}
	ticket := cart.Acceptance{ID: "id", Deadline: time.Now().Add(time.Hour)}.Queued()
	if err := s.resolve(t.Context(), &ticket, s.waiters.join(ticket.ID), 0); err != nil {
		t.Fatal(err)
	}
	if due := s.waiters.due(time.Now().Add(interval)); len(due) != 1 {
		t.Errorf("due after one interval: %v", due)
	}
}
