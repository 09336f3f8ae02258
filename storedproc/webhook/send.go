package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"cartq/pkg/pause"
	"cartq/pkg/wire"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

const (
	maxBatchEvents = 500
	// maxBatchBytes is below the 100 KB that Express accepts by default.
	maxBatchBytes  = 96_000
	maxAnswerBytes = 64 << 10
	// batchSpacing lets events gather, as each batch costs the database a commit.
	batchSpacing = 50 * time.Millisecond
	// feedWait is also how often a cursor is moved past events that are not wanted.
	feedWait = time.Second
)

var (
	backoff = pause.Backoff{First: 500 * time.Millisecond, Longest: 20 * time.Second}
	// errTooMuch is in the errors that a smaller batch might not get.
	errTooMuch = errors.New("the next batch will be smaller")
)

// attempt is what became of one batch.
type attempt struct {
	events int
	// next is the cursor behind the batch, and full says that more events may be waiting there.
	next string
	full bool
	err  error
}

// send posts batches until the turn ends. It moves the cursor only past what was acknowledged.
func (t *turn) send(ctx context.Context, cursor *store.Webhook) (err error) {
	for limit, rest := maxBatchEvents, time.Duration(0); pause.For(ctx, rest) == nil; {
		started := time.Now()
		a := t.sendBatch(ctx, cursor.After, limit)
		if a.err != nil && (ctx.Err() != nil || t.leaseLeft() <= 0) {
			break // no fault of the receiver's
		}
		if cursor, err = t.record(context.WithoutCancel(ctx), cursor, a); err != nil {
			return err
		}
		switch limit = a.nextLimit(limit); {
		case a.err != nil:
			t.config.Log.Warn("a webhook failed, and will be tried again", "webhook", t.id, "origin", t.origin(), "error", cursor.Error)
			rest = backoff.After(cursor.Failures)
		case a.full:
			rest = 0
		default:
			rest = batchSpacing - time.Since(started)
		}
	}
	return nil
}

func (a attempt) nextLimit(limit int) int {
	switch {
	case a.err == nil:
		return min(limit+limit/4+1, maxBatchEvents)
	case errors.Is(a.err, errTooMuch):
		return max(1, a.events/2)
	}
	return cmp.Or(a.events, limit) // the same batch, and so the same webhook-id
}

// record stores an attempt, unless the turn is over or a restore has moved the cursor.
func (t *turn) record(ctx context.Context, was *store.Webhook, a attempt) (*store.Webhook, error) {
	if a.err == nil {
		t.metrics.delivered.WithLabelValues(t.id).Add(float64(a.events))
		if a.next == was.After && was.Failures == 0 {
			return was, nil
		}
	}
	return t.update(ctx, t.endpoint, func(c *store.Webhook) bool {
		ok, now := t.owns(c) && c.After == was.After, t.config.Now().UTC()
		if a.err != nil {
			c.Failures, c.FailedAt, c.Error = c.Failures+1, now, strings.ToValidUTF8(fmt.Sprintf("%.300s", a.err), "?")
		} else if c.After, c.Failures = a.next, 0; a.events > 0 {
			c.DeliveredAt = now
		}
		return ok
	})
}

// sendBatch posts the events that follow a cursor, if there are any.
func (t *turn) sendBatch(ctx context.Context, cursor string, limit int) attempt {
	page, err := t.config.Feed(ctx, rules.EventFilter{Types: t.config.types, Limit: limit}, cursor, feedWait)
	if expired(err) {
		return attempt{err: errExpired}
	} else if err != nil || len(page.Items) == 0 {
		return attempt{next: page.Next, err: err}
	}
	batch, full := wire.WebhookBatch{Type: "events", Data: page.Items}, len(page.Items) == limit
	body, err := json.Marshal(batch)
	for err == nil && len(body) > maxBatchBytes && len(batch.Data) > 1 {
		batch.Data = batch.Data[:max(1, len(batch.Data)*maxBatchBytes/len(body))]
		page.Next, full = strconv.FormatInt(batch.Data[len(batch.Data)-1].ID, 10), true
		body, err = json.Marshal(batch)
	}
	if err == nil {
		err = t.post(ctx, body)
	}
	return attempt{len(batch.Data), page.Next, full, err}
}

// post uses the transport without a client, which would follow redirects and put the URL
// in its errors. The answer's text is dropped, as it too may repeat the URL.
func (t *turn) post(ctx context.Context, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, t.config.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not valid")
	}
	if password, _ := t.url.User.Password(); t.url.User != nil {
		request.SetBasicAuth(t.url.User.Username(), password)
	}
	if err := t.sign(request.Header, body); err != nil {
		return err
	}
	// A process that was frozen gets here before its timers have fired.
	if t.leaseLeft() <= 0 {
		return errCursorChanged
	}
	response, err := t.transport.RoundTrip(request)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s; %w", t.config.Timeout, errTooMuch)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // only so that the connection can be used again
	switch code := response.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("the receiver answered %d, and redirects are not followed", code)
	case code == http.StatusRequestEntityTooLarge, code == http.StatusGatewayTimeout:
		return fmt.Errorf("the receiver answered %d; %w", code, errTooMuch)
	}
	return fmt.Errorf("the receiver answered %d", response.StatusCode)
}

// sign gives a batch the same ID on every attempt, and another after a rewind, so that
// a receiver that remembers IDs takes it again.
func (t *turn) sign(header http.Header, body []byte) error {
	id, now := "msg_"+digest(strconv.FormatInt(t.rewinds, 10), string(body)), time.Now()
	signatures := make([]string, len(t.config.signers))
	for i, signer := range t.config.signers {
		var err error
		if signatures[i], err = signer.Sign(id, now, body); err != nil {
			return err
		}
	}
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "cartq")
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return nil
}
