package inventory

import (
	"context"

	"cartq/storedproc/capacity"
	"cartq/storedproc/webhook"
)

func (b *Backend) newWebhooks() *webhook.Service {
	config := b.config
	return webhook.New(webhook.Config{
		Settings: config.Webhooks, Store: config.Store, Feed: b.Events,
		Do: func(ctx context.Context, work func(context.Context) error) error {
			return b.capacity.Do(ctx, capacity.Upkeep, callTimeout, work)
		},
		Instance: config.Instance, Now: config.Now, Log: config.Log, Metrics: config.Metrics,
	})
}

// registerWebhooks lets the shop open even if the cursors are damaged. The webhooks report that.
func (b *Backend) registerWebhooks(ctx context.Context) error {
	if err := b.Webhooks.Register(ctx); !b.inventory.IsDamage(err) {
		return err
	}
	return nil
}
