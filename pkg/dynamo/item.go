package dynamo

import (
	"cmp"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"

	"cartq/pkg/awsconf"
	"cartq/pkg/cart"
)

// storedItem is a status item as stored. With every name at its limit it stays under
// 1 KB, so each write costs one unit. Times are Unix milliseconds, but for the TTL.
type storedItem struct {
	ID           string      `dynamodbav:"id"`
	Version      int         `dynamodbav:"v"`
	Status       cart.Status `dynamodbav:"status"`
	Nonce        int64       `dynamodbav:"nonce"`
	Fingerprint  int64       `dynamodbav:"fingerprint"`
	UserID       string      `dynamodbav:"user_id"`
	Source       string      `dynamodbav:"source"`
	Lane         cart.Lane   `dynamodbav:"lane"`
	AcceptedAt   int64       `dynamodbav:"accepted_at"`
	Deadline     int64       `dynamodbav:"deadline"`
	LineRevision int64       `dynamodbav:"line_revision,omitempty"`
	TimedOutAt   int64       `dynamodbav:"timed_out_at,omitempty"`
	Reason       cart.Reason `dynamodbav:"reason,omitempty"`
	SKU          string      `dynamodbav:"sku,omitempty"`
	MayReturn    bool        `dynamodbav:"may_return,omitempty"`
	DrawID       string      `dynamodbav:"draw_id,omitempty"`
	// IndexedSource repeats Source in the items that the source index lists.
	IndexedSource string `dynamodbav:"indexed_source,omitempty"`
	ExpiresAt     int64  `dynamodbav:"expires_at"`
}

// encode is for IsQueuing and Decided status items. UpdateIfQueuing writes the others in place.
func (s *Statuses) encode(t cart.StatusItem) (awsconf.Item, error) {
	item := storedItem{
		ID: t.ID, Version: formatVersion, Status: t.Status, Nonce: t.Nonce, Fingerprint: t.Fingerprint,
		UserID: t.UserID, Source: t.Source, Lane: t.Lane, LineRevision: t.LineRevision,
		AcceptedAt: t.AcceptedAt.UnixMilli(), Deadline: t.Deadline.UnixMilli(),
		Reason: t.Outcome.Reason, SKU: t.Outcome.SKU, MayReturn: t.Outcome.MayReturn, DrawID: t.Outcome.DrawID,
		ExpiresAt: ttl(t.AcceptedAt.Add(s.retention)),
	}
	if s.sample.admits(t) {
		item.IndexedSource = t.Source
	}
	return attributevalue.MarshalMap(&item)
}

// decode gives the zero StatusItem for an expired item, which TTL may take days to delete.
func decode(stored awsconf.Item, now time.Time) (cart.StatusItem, error) {
	var item storedItem
	err := attributevalue.UnmarshalMap(stored, &item)
	if err := cmp.Or(awsconf.CheckVersion(item.Version, formatVersion), err); err != nil {
		return cart.StatusItem{}, fmt.Errorf("status item %s: %w", item.ID, err)
	}
	if item.ExpiresAt <= now.Unix() {
		return cart.StatusItem{}, nil
	}
	return cart.StatusItem{
		Acceptance: cart.Acceptance{
			ID: item.ID, Nonce: item.Nonce, Fingerprint: item.Fingerprint,
			UserID: item.UserID, Source: item.Source, Lane: item.Lane, LineRevision: item.LineRevision,
			AcceptedAt: fromMillis(item.AcceptedAt), Deadline: fromMillis(item.Deadline),
		},
		Status:     item.Status,
		Outcome:    cart.Outcome{Reason: item.Reason, SKU: item.SKU, MayReturn: item.MayReturn, DrawID: item.DrawID},
		TimedOutAt: fromMillis(item.TimedOutAt),
	}, nil
}

func statusKey(id string) awsconf.Item { return awsconf.Item{"id": awsconf.String(id)} }

// ttl rounds up, so that nothing expires early.
func ttl(at time.Time) int64 { return at.Add(time.Second - 1).Unix() }

func fromMillis(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}
