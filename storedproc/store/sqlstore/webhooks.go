package sqlstore

import (
	"context"

	"cartq/pkg/schema"
	"cartq/storedproc/store"
)

func readWebhooks(ctx context.Context, q schema.Querier, lock string) (store.Webhooks, error) {
	record, err := schema.Value[string](ctx, q, "SELECT record FROM cartq_webhooks"+lock)
	if err != nil {
		return nil, err
	}
	cursors, err := store.Decode[store.Webhooks]("the record of", "cartq_webhooks", record)
	if err != nil {
		return nil, err
	}
	return *cursors, nil
}

// Webhooks implements store.WebhookCursors.
func (s *Shared) Webhooks(ctx context.Context) (store.Webhooks, error) {
	return readWebhooks(ctx, s.Pool, "")
}

// UpdateWebhooks implements store.WebhookCursors.
func (s *Shared) UpdateWebhooks(ctx context.Context, change func(store.Webhooks) error) error {
	return s.Transact(ctx, nil, func(tx Tx) error {
		cursors, err := readWebhooks(ctx, tx, LockRows)
		if err == nil {
			err = change(cursors)
		}
		if err != nil {
			return err
		}
		record, err := store.Encode(&cursors)
		if err != nil {
			return err
		}
		return tx.Exec("UPDATE cartq_webhooks SET record = $1", record)
	})
}
