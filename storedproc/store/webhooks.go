package store

import (
	"context"
	"time"
)

// WebhookCursors keeps how far each webhook has come. They are few, and are one record.
type WebhookCursors interface {
	Webhooks(ctx context.Context) (Webhooks, error)
	// UpdateWebhooks stores what change does to them, unless it fails. Calls take
	// turns. It may run change more than once.
	UpdateWebhooks(ctx context.Context, change func(Webhooks) error) error
}

// Webhooks is the cursors by their webhooks' IDs.
type Webhooks = map[string]*Webhook

// Webhook is one URL's cursor, its lease and its last results.
type Webhook struct {
	// Address is the same for URLs that differ only in their query.
	Address string `json:"address"`
	// After is a cursor of the feed.
	After   string `json:"after"`
	Rewinds int64  `json:"rewinds,omitzero"`

	// Sender is the instance that has the lease.
	Sender    string    `json:"sender,omitzero"`
	RenewedAt time.Time `json:"renewed_at"`

	DeliveredAt time.Time `json:"delivered_at,omitzero"`
	Failures    int       `json:"failures,omitzero"`
	FailedAt    time.Time `json:"failed_at,omitzero"`
	Error       string    `json:"error,omitzero"`
}
