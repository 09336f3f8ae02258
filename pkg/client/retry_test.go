package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// script is a server that gives one prepared answer after another, for the
// faults that a real one does not have on demand.
type script struct {
	mu    sync.Mutex
	calls []seen
}

type seen struct {
	method, key string
	retry       bool
	at          time.Time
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
		_, _ = io.Copy(io.Discard, r.Body)
		s.mu.Lock()
		answer := answers[min(len(s.calls), len(answers)-1)]
		s.calls = append(s.calls, seen{r.Method, r.Header.Get("Idempotency-Key"), r.Header.Get("Idempotency-Retry") == "true", time.Now()})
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

func refuse(status int, code, retryAfter string) http.HandlerFunc {
	return answer(status, retryAfter, fmt.Sprintf(`{"code":%q,"detail":"as scripted"}`, code))
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

var (
	succeeded = answer(http.StatusOK, "", `{"id":"r1","status":"succeeded"}`)
	queuing   = answer(http.StatusAccepted, "", `{"id":"r1","status":"is_queuing"}`)
)

func TestAddRetriesWithOneKey(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		faults []http.HandlerFunc
		// marked says which attempts must carry Idempotency-Retry.
		marked []bool
	}{
		"a 500":                 {[]http.HandlerFunc{refuse(500, "internal_error", "")}, []bool{false, true}},
		"a lost answer":         {[]http.HandlerFunc{hangUp}, []bool{false, true}},
		"half an answer":        {[]http.HandlerFunc{answer(200, "", `{"status":"rej`)}, []bool{false, true}},
		"a proxy's 503":         {[]http.HandlerFunc{answer(503, "", "<html>")}, []bool{false, true}},
		"cartq's 503":           {[]http.HandlerFunc{refuse(503, "overloaded", "")}, []bool{false, false}},
		"a 429":                 {[]http.HandlerFunc{refuse(429, "rate_limited", "")}, []bool{false, false}},
		"a 500, and then a 503": {[]http.HandlerFunc{refuse(500, "internal_error", ""), refuse(503, "overloaded", "")}, []bool{false, true, true}},
		// net/http would resend this one by itself, unmarked.
		"a lost answer on a reused connection": {[]http.HandlerFunc{refuse(429, "rate_limited", ""), hangUp}, []bool{false, false, true}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cartq, server := scripted(t, 0, append(test.faults, succeeded)...)
			if result, err := cartq.Add(t.Context(), one("u", "A")); err != nil || result.Status != cart.Succeeded {
				t.Fatalf("got %+v, %v", result, err)
			}
			calls := server.seen()
			var marked []bool
			for _, call := range calls {
				marked = append(marked, call.retry)
				if call.key == "" || call.key != calls[0].key {
					t.Errorf("an attempt has key %q, and the first %q", call.key, calls[0].key)
				}
			}
			if !slices.Equal(marked, test.marked) {
				t.Errorf("Idempotency-Retry was %v, want %v", marked, test.marked)
			}
		})
	}
}

func TestAddSaysWhetherItMayHaveBeenAccepted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		answers   []http.HandlerFunc
		calls     int
		code      string
		undecided bool
	}{
		"blocked":               {[]http.HandlerFunc{refuse(403, "blocked", "")}, 1, "blocked", false},
		"not implemented":       {[]http.HandlerFunc{refuse(501, "not_implemented", "")}, 1, "not_implemented", false},
		"redirected":            {[]http.HandlerFunc{http.RedirectHandler("/login", http.StatusFound).ServeHTTP}, 1, client.CodeUnexpectedAnswer, false},
		"always overloaded":     {[]http.HandlerFunc{refuse(503, "overloaded", "")}, 2, "overloaded", false},
		"told to wait too long": {[]http.HandlerFunc{refuse(429, "rate_limited", "3600")}, 1, "rate_limited", false},
		"never answered":        {[]http.HandlerFunc{hangUp}, 2, "", true},
		"lost, then shut out":   {[]http.HandlerFunc{hangUp, refuse(401, "unauthorized", "")}, 2, "unauthorized", true},
		"accepted, then down":   {[]http.HandlerFunc{queuing, refuse(503, "overloaded", "")}, 3, "overloaded", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			cartq, server := scripted(t, 2, test.answers...)
			_, err := cartq.Add(ctx, one("u", "A"))
			undecided, is := errors.AsType[*client.Undecided](err)
			calls := server.seen()
			if err == nil || client.Code(err) != test.code || is != test.undecided || len(calls) != test.calls {
				t.Fatalf("after %d calls got code %q in %#v", len(calls), client.Code(err), err)
			}
			if is && undecided.Key != calls[0].key {
				t.Errorf("the error has key %q, but %q was sent", undecided.Key, calls[0].key)
			}
		})
	}
}

func TestAddHonoursRetryAfter(t *testing.T) {
	t.Parallel()
	cartq, server := scripted(t, 0, refuse(503, "overloaded", "1"), answer(202, "1", `{"id":"r1","status":"is_requested"}`), succeeded)
	if result, err := cartq.Add(t.Context(), one("u", "A")); err != nil || result.Status != cart.Succeeded {
		t.Fatalf("got %+v, %v", result, err)
	}
	calls := server.seen()
	if len(calls) != 3 || calls[2].method != http.MethodGet {
		t.Fatalf("want two submits and a poll, got %+v", calls)
	}
	if retried := calls[1].at.Sub(calls[0].at); retried < time.Second {
		t.Errorf("it submitted again after %s", retried)
	}
	if polled := calls[2].at.Sub(calls[0].at); polled < 2*time.Second {
		t.Errorf("it polled %s after the first submit", polled)
	}
}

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
	if calls := server.seen(); len(calls) != 2 || calls[1].key != calls[0].key || !calls[1].retry {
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
