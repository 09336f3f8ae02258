package postgres

import (
	"context"
	"fmt"
	"slices"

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

// finalStatus leaves out what a waiting call knows already, as every instance
// reads every one.
type finalStatus struct {
	ID         string       `json:"id"`
	Nonce      int64        `json:"nonce"`
	AcceptedMS int64        `json:"accepted_ms"`
	Status     cart.Status  `json:"status"`
	Outcome    cart.Outcome `json:"outcome,omitzero"`
	TimedOutMS int64        `json:"timed_out_ms,omitzero"`
}

func (f *finalStatus) statusItem() cart.StatusItem {
	return cart.StatusItem{
		Acceptance: cart.Acceptance{ID: f.ID, Nonce: f.Nonce, AcceptedAt: fromMillis(f.AcceptedMS)},
		Status:     f.Status, Outcome: f.Outcome, TimedOutAt: fromMillis(f.TimedOutMS),
	}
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
			final := &finalStatus{item.ID, item.Nonce, millis(item.AcceptedAt), item.Status, item.Outcome, millis(item.TimedOutAt)}
			finals = append(finals, announcement{Final: final})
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
	if s.warn(context.WithoutCancel(ctx), "announce results", err); err != nil {
		s.missed.Store(true)
	}
	return nil, err
}

func (s *Store) payloadHeader() string { return fmt.Sprint(payloadVersion, s.db.instance, "\n") }
