package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// scriptedAnswer is one of the answers in clients/retry-cases.json.
type scriptedAnswer struct {
	Status     int            `json:"status"`
	Request    map[string]any `json:"request"`
	Code       string         `json:"code"`
	RetryAfter int            `json:"retry_after"`
	Text       string         `json:"text"`
}

// serve gives cartq's answers as an entry's result if the call is a batch.
func (a scriptedAnswer) serve(w http.ResponseWriter, r *http.Request) {
	if a.Status == 0 {
		hangUp(w, r)
	}
	member, body := "request", a.Text
	if a.Code != "" {
		member, body = "problem", fmt.Sprintf(`{"code":%q,"detail":"as scripted"}`, a.Code)
	} else if a.Request != nil {
		body = string(must(json.Marshal(a.Request)))
	}
	if a.Text == "" && isBatch(r) {
		answer(200, "", fmt.Sprintf(`{"results":[{"status_code":%d,"retry_after":%d,%q:%s}]}`, a.Status, a.RetryAfter, member, body))(w, r)
		return
	}
	w.Header().Set("Location", "/login")
	answer(a.Status, fmt.Sprint(a.RetryAfter), body)(w, r)
}

func isBatch(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/batch") || strings.HasSuffix(r.URL.Path, "/statuses")
}

func TestTheSharedRetryCases(t *testing.T) {
	t.Parallel()
	var shared struct {
		Answers map[string]scriptedAnswer
		Cases   []struct {
			Name, Code       string
			Answers, Sent    []string
			Fails, Undecided bool
			AtLeastMs        int64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("../../clients/retry-cases.json")), &shared, json.MatchCaseInsensitiveNames(true)); err != nil || len(shared.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var cases sync.WaitGroup // they mostly sleep, so all run at once
	defer cases.Wait()
	for _, test := range shared.Cases {
		for _, batched := range []bool{false, true} {
			var answers []http.HandlerFunc
			for _, name := range test.Answers {
				answers = append(answers, shared.Answers[name].serve)
			}
			cartq, server := scripted(t, 3, answers...)
			if batched {
				cartq.AlwaysBatch()
			}
			cases.Go(func() {
				began, name := time.Now(), fmt.Sprintf("%s, batched %t", test.Name, batched)
				result, err := cartq.Add(ctx, one("u", "A"))
				undecided, isUndecided := errors.AsType[*client.Undecided](err)
				if (err != nil) != test.Fails || client.Code(err) != test.Code || isUndecided != test.Undecided || err == nil && result.Status != cart.Succeeded {
					t.Errorf("%s: got %+v, %#v", name, result, err)
				}
				var sent []string
				calls := server.seen()
				for _, call := range calls {
					sent = append(sent, call.kind)
					if call.batch != batched || call.kind != "poll" && (call.key == "" || call.key != calls[0].key) {
						t.Errorf("%s: the calls were %+v", name, calls)
					}
				}
				if !slices.Equal(sent, test.Sent) || time.Since(began).Milliseconds() < test.AtLeastMs {
					t.Errorf("%s: sent %v in %s", name, sent, time.Since(began))
				}
				if isUndecided && undecided.Key != calls[0].key {
					t.Errorf("%s: the error has key %q, but %q was sent", name, undecided.Key, calls[0].key)
				}
			})
		}
	}
}
