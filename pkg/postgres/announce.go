package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
)

const (
	// maxPayloadBytes is what NOTIFY takes.
	maxPayloadBytes = 7999
	// maxReopened SKUs fit in a payload, even if every byte needs escaping.
	maxReopened = 25
	// payloadVersion starts a payload, and the sender's ID and a newline follow.
	// Each further line is an announcement, as JSON.
	payloadVersion = "1 "
)

// announcement is one thing that an instance tells the others. It only saves them
// waiting: what it says is committed, and they would find it there in the end.
type announcement struct {
	Final *finalStatus `json:"final,omitzero"`
	// Shard has a new record.
	Shard string `json:"shard,omitzero"`
	// Missed says that some announcements were not made.
	Missed bool `json:"missed,omitzero"`
	// Reopened is the argument of Follower.Reopen.
	Reopened *[]string `json:"reopened,omitzero"`
}

type finalStatus struct {
	cart.Acceptance
	Status     cart.Status  `json:"status"`
	Outcome    cart.Outcome `json:"outcome,omitzero"`
	TimedOutAt time.Time    `json:"timed_out_at,omitzero"`
}

// Reopen tells the other instances of products whose units may have come back.
// None stands for all. It does not block.
func (s *Store) Reopen(skus []string) {
	if len(skus) > maxReopened {
		skus = nil
	}
	s.announce([]announcement{{Reopened: new(slices.Clone(skus))}})
}

func (s *Store) announceFinal(items []cart.StatusItem) {
	var finals []announcement
	for i := range items {
		if item := &items[i]; item.Status.Final() {
			finals = append(finals, announcement{Final: &finalStatus{item.Acceptance, item.Status, item.Outcome, item.TimedOutAt}})
		}
	}
	s.announce(finals)
}

// announce drops the announcements if too many are waiting.
func (s *Store) announce(announcements []announcement) {
	if len(announcements) > 0 && s.announcements.Start(announcements).Refused() {
		s.missed.Store(true)
	}
}

// announceMissed has the others look for themselves, if an announcement was dropped or failed.
func (s *Store) announceMissed() {
	if s.missed.Swap(false) {
		s.announce([]announcement{{Missed: true}})
	}
}

// send notifies in a transaction of its own. One that also wrote rows would hold
// the server's one NOTIFY lock while it waited for the disk and the standby.
func (s *Store) send(ctx context.Context, batch [][]announcement) ([]struct{}, error) {
	header := s.payloadHeader()
	var payloads []string
	payload := []byte(header)
	for _, announcements := range batch {
		for i := range announcements {
			line, err := json.Marshal(&announcements[i])
			if err != nil {
				return nil, err
			}
			if len(payload)+len(line)+1 > maxPayloadBytes {
				payloads, payload = append(payloads, string(payload)), payload[:len(header)]
			}
			payload = append(append(payload, line...), '\n')
		}
	}
	_, err := s.exec(ctx, "SELECT pg_notify(name, payload) FROM cartq_channel, unnest($1::text[]) AS payload", append(payloads, string(payload)))
	if s.warn(context.WithoutCancel(ctx), "tell the other instances of results", err); err != nil {
		s.missed.Store(true)
	}
	return nil, err
}

func (s *Store) payloadHeader() string { return fmt.Sprint(payloadVersion, s.db.instance, "\n") }
