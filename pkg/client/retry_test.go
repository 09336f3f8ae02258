package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"cartq/pkg/client"
	"cartq/pkg/wire"
)

// script is a server that gives one prepared answer after another, for the
// faults that a real one does not have on demand.
type script struct {
	mu    sync.Mutex
	calls []seen
}

// seen is a call that was a "submit", a "retry" or a "poll".
type seen struct {
	kind, key string
	batch     bool
}

func see(r *http.Request) seen {
	var batch struct {
		Requests []wire.BatchEntry `json:"requests"`
	}
	call := seen{"submit", r.Header.Get("Idempotency-Key"), isBatch(r)}
	retry := r.Header.Get("Idempotency-Retry") == "true"
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &batch) == nil && len(batch.Requests) > 0 {
		call.key, retry = batch.Requests[0].IdempotencyKey, batch.Requests[0].IdempotencyRetry
	}
	if retry {
		call.kind = "retry"
	} else if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/statuses") {
		call.kind = "poll"
	}
	return call
}

func (s *script) seen() []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// scripted repeats its last answer.
func scripted(t *testing.T, attempts int, answers ...http.HandlerFunc) (*client.Client, *script) {
	s := &script{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call := see(r)
		s.mu.Lock()
		answer := answers[min(len(s.calls), len(answers)-1)]
		s.calls = append(s.calls, call)
		s.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return must(client.New(client.Config{URL: server.URL, Key: "key", Attempts: attempts})), s
}

func answer(status int, retryAfter, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if retryAfter != "" {
			w.Header().Set("Retry-After", retryAfter)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var succeeded = answer(http.StatusOK, "", `{"id":"r1","status":"succeeded"}`)

func TestAddEndsWithItsContextAndResumes(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cartq, server := scripted(t, 0, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}, succeeded)
	_, err := cartq.Add(ctx, one("u", "A"))
	undecided, ok := errors.AsType[*client.Undecided](err)
	if !ok || !errors.Is(err, context.Canceled) {
		t.Fatalf("got %#v", err)
	}
	must(cartq.Add(t.Context(), one("u", "A"), client.Resume(undecided.Key)))
	if calls := server.seen(); len(calls) != 2 || calls[1].key != calls[0].key || calls[1].kind != "retry" {
		t.Errorf("got calls %+v", calls)
	}
}

func TestSetStockIsSentOnce(t *testing.T) {
	t.Parallel()
	cartq, server := scripted(t, 0, hangUp)
	if _, err := cartq.SetStock(t.Context(), "A", client.StockCount{OnHand: 1}); err == nil || len(server.seen()) != 1 {
		t.Errorf("got %v after %d calls", err, len(server.seen()))
	}
}

func TestImportThatBreaksOffIsAnError(t *testing.T) {
	t.Parallel()
	const progress = `{"done":1,"total":2}` + "\n"
	for body, code := range map[string]string{progress: "", progress + `{"problem":{"status":503,"code":"overloaded"}}`: "overloaded"} {
		cartq, _ := scripted(t, 0, answer(200, "", body))
		if _, err := cartq.Import(t.Context(), strings.NewReader("sku\n"), client.ImportOptions{}); err == nil || client.Code(err) != code {
			t.Errorf("for %q got %v", body, err)
		}
	}
}

func TestNewRefusesWhatIsNotAServerURL(t *testing.T) {
	for _, url := range []string{"", "127.0.0.1:8080", "localhost:8080", "ftp://localhost", "http://", "http://localhost/?x"} {
		if _, err := client.New(client.Config{URL: url}); err == nil {
			t.Errorf("%q was accepted", url)
		}
	}
}
