package chaos

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/e2e/chaos/checker"
	"cartq/pkg/pause"
)

const (
	// patience outlasts any run of faults. A request that is still not final
	// after it is stranded.
	patience   = 2 * time.Minute
	retryPause = 200 * time.Millisecond
)

// client speaks the public API by itself. Unlike pkg/client it shows every answer.
type client struct {
	http *http.Client
	apis []string
	key  string
	turn atomic.Int64
}

func newClient(d *deployment) *client {
	return &client{
		http: &http.Client{Timeout: 40 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 1024}},
		apis: d.apis, key: d.AdminKey,
	}
}

// call is a request to the API. A body of bytes is CSV, and any other is JSON.
type call struct {
	method, path string
	body         any
	key          string // Idempotency-Key
	retry        bool
}

// send makes one attempt, at the next API in turn. The status is 0 if no answer came.
func (c *client) send(ctx context.Context, call call) (status int, body []byte) {
	payload, isCSV := call.body.([]byte)
	if !isCSV && call.body != nil {
		payload, _ = json.Marshal(call.body) // only plain maps and structs are sent
	}
	api := c.apis[int(c.turn.Add(1))%len(c.apis)]
	request, err := http.NewRequestWithContext(ctx, call.method, api+call.path, bytes.NewReader(payload))
	if err != nil {
		return 0, []byte(err.Error())
	}
	// Or the transport would repeat a keyed call by itself, and not say that it is a retry.
	request.GetBody = nil
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", map[bool]string{true: "text/csv", false: "application/json"}[isCSV])
	if call.key != "" {
		request.Header.Set("Idempotency-Key", call.key)
	}
	if call.retry {
		request.Header.Set("Idempotency-Retry", "true")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return 0, []byte(err.Error())
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return 0, []byte(err.Error())
	}
	if response.Header.Get("Content-Type") == "text/html" {
		return 0, body // HAProxy's page says that it got no answer
	}
	return response.StatusCode, body
}

// insist repeats a call until it is answered, and decodes a success into result.
func (c *client) insist(ctx context.Context, call call, result any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		status, body := c.send(ctx, call)
		switch {
		case status/100 == 2 && result == nil:
			return nil
		case status/100 == 2:
			return json.Unmarshal(body, result)
		case status/100 == 4 || !backOff(ctx):
			return fmt.Errorf("%s %s: %d %s", call.method, call.path, status, body)
		}
	}
}

// submission is how one client pursues a cart request.
type submission struct {
	call
	// wait is the query string of every call.
	wait string
	// resubmit asks by sending the request again, instead of polling.
	resubmit bool
	// walkAway is content with a 202.
	walkAway bool
}

// pursue retries and polls as the API asks clients to, and returns all it was told.
func (c *client) pursue(ctx context.Context, s submission) (told []checker.Answer) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	next := s.call
	for {
		attempt := next
		attempt.path += s.wait
		answer := answerOf(c.send(ctx, attempt))
		if len(told) == 0 || answer != told[len(told)-1] {
			told = append(told, answer)
		}
		switch {
		case answer.Final(), answer.ID != "" && s.walkAway:
			return told
		case answer.Code/100 == 4 && answer.Code != http.StatusTooManyRequests:
			return told
		case answer.ID != "" && !s.resubmit:
			next = statusCall(answer.ID)
		case answer.Code == 0, answer.Code == http.StatusInternalServerError:
			next.retry = true
		}
		if !backOff(ctx) {
			return told
		}
	}
}

func statusCall(id string) call { return call{method: http.MethodGet, path: "/v1/cart-requests/" + id} }

func answerOf(status int, body []byte) checker.Answer {
	var view struct {
		ID     string `json:"id"`
		Status string `json:"status"`
		Reason string `json:"reason"`
	}
	if status/100 != 2 || json.Unmarshal(body, &view) != nil {
		return checker.Answer{Code: status}
	}
	return checker.Answer{Code: status, ID: view.ID, Status: view.Status, Reason: view.Reason}
}

// await asks until a condition is met, fails, or has had its time.
func await(ctx context.Context, limit time.Duration, condition func(context.Context) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		if met, err := condition(ctx); met || err != nil || !backOff(ctx) {
			return errors.Join(err, ctx.Err())
		}
	}
}

// backOff waits a little before a retry, and reports whether ctx goes on.
func backOff(ctx context.Context) bool { return sleep(ctx, pause.Jitter(retryPause)) }

func sleep(ctx context.Context, duration time.Duration) bool { return pause.For(ctx, duration) == nil }
