package storetest

import (
	"cmp"
	"errors"

	"golang.org/x/sync/errgroup"

	"cartq/storedproc/store"
)

func (s *suite) keepsWebhooks() {
	var updates errgroup.Group
	for range 8 {
		updates.Go(func() error {
			return s.store.UpdateWebhooks(s.Context(), func(cursors store.Webhooks) error {
				cursors["a"] = cmp.Or(cursors["a"], &store.Webhook{After: "7", RenewedAt: s.now})
				cursors["a"].Rewinds++
				return nil
			})
		})
	}
	s.check(updates.Wait())
	refusal := errors.New("no")
	err := s.store.UpdateWebhooks(s.Context(), func(cursors store.Webhooks) error {
		clear(cursors)
		return refusal
	})
	s.want("whether the refusal came back", errors.Is(err, refusal), true)
	cursors, err := s.store.Webhooks(s.Context())
	s.check(err)
	s.want("the cursors", cursors, store.Webhooks{"a": {After: "7", Rewinds: 8, RenewedAt: s.now}})
}
