package wire

import "time"

// WebhookBatch is the body of a webhook's POST.
type WebhookBatch struct {
	// Type is "events".
	Type string  `json:"type"`
	Data []Event `json:"data"`
}

// The states of a webhook. One that is stopped has missed events, and waits to be rewound.
const (
	WebhookOK      = "ok"
	WebhookFailing = "failing"
	WebhookStopped = "stopped"
)

// Webhook is how the sending to one URL is going.
type Webhook struct {
	ID string `json:"id"`
	// Origin is the URL's scheme and host. The rest may hold a secret.
	Origin string   `json:"origin"`
	Types  []string `json:"types"`
	State  string   `json:"state"`
	// After is the cursor of the feed up to which all is delivered.
	After string `json:"after"`
	// LagSeconds is the age of the oldest event that is still to be delivered.
	LagSeconds float64 `json:"lag_seconds"`
	// Sender is the instance whose turn it is.
	Sender      string    `json:"sender,omitzero"`
	DeliveredAt time.Time `json:"delivered_at,omitzero"`
	// Failures counts the attempts since the last that worked. LastError stays after that.
	Failures    int       `json:"failures"`
	LastError   string    `json:"last_error,omitzero"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// WebhookRewind says where a webhook goes on from. It takes one of its two fields.
type WebhookRewind struct {
	// After is a cursor of the feed.
	After string `json:"after,omitzero"`
	// Since is the time of the first event to send.
	Since time.Time `json:"since,omitzero"`
}
