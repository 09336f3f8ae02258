package main

import (
	"errors"

	"cartq/storedproc/webhook"
)

type webhookFlags struct {
	WebhookURL    []string `placeholder:"URLS" help:"Post events to these URLs. A comma-separated list. Give every backend instance the same."`
	WebhookSecret []string `placeholder:"SECRETS" help:"Signs the posts, as whsec_ and base64. A comma-separated list, for rotation: each one signs."`
	WebhookTypes  []string `placeholder:"TYPES" help:"The event types to post, such as order_paid,stock_* or * for all. By default the order, payment and draw events."`

	webhooks webhook.Settings
}

func (f *webhookFlags) parse(procedure string) (err error) {
	if procedure != "" && len(f.WebhookURL)+len(f.WebhookSecret)+len(f.WebhookTypes) > 0 {
		return errors.New("the --webhook flags cannot go with --procedure: the shop's own procedure keeps the stock, so cartq logs no events to post")
	}
	f.webhooks, err = webhook.ParseSettings(f.WebhookURL, f.WebhookSecret, f.WebhookTypes)
	return err
}
