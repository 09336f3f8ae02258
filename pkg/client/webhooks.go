package client

import (
	"context"

	"cartq/pkg/wire"
)

// Webhooks says how the sending to each --webhook-url is going. It needs an admin key.
func (c *Client) Webhooks(ctx context.Context) ([]Webhook, error) {
	page, err := fetch[Page[Webhook]](ctx, c, to(wire.ListWebhooks))
	return page.Items, err
}

// RewindWebhook makes a webhook go on from an earlier point in the feed, or a
// later one. It needs an admin key.
func (c *Client) RewindWebhook(ctx context.Context, id string, rewind WebhookRewind) (Webhook, error) {
	return fetch[Webhook](ctx, c, to(wire.RewindWebhook, id).with(rewind))
}
