package backend_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"cartq/pkg/backend"
	"cartq/pkg/web"
)

func TestProxy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if web.Bearer(r) != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, r.RequestURI)
	}))
	defer server.Close()
	get := func(key, path string) *httptest.ResponseRecorder {
		client, err := backend.New(server.URL, key)
		if err != nil {
			t.Fatal(err)
		}
		answer := httptest.NewRecorder()
		client.Proxy(slog.New(slog.DiscardHandler)).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		return answer
	}

	if got := get("right", "/v1/carts/q|1%2Fitems%2FA").Body.String(); got != "/v1/carts/q%7C1%2Fitems%2FA" {
		t.Errorf("a user ID with slashes reached the backend as %s", got)
	}
	if answer := get("wrong", "/v1/carts/u"); answer.Code != http.StatusBadGateway {
		t.Errorf("a wrong backend key gave the storefront a %d", answer.Code)
	}
	server.Close()
	if answer := get("right", "/v1/carts/u"); answer.Code != http.StatusBadGateway || strings.Contains(answer.Body.String(), "127.0.0.1") {
		t.Errorf("with the backend down: %d %s", answer.Code, answer.Body)
	}
}

func TestAnAnswerNamesWhatItReopened(t *testing.T) {
	changes := map[string][]string{"/nothing": nil, "/two": {"靴 / 42, ", "*"}, "/many": make([]string, 1000)}
	server := httptest.NewServer(backend.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		backend.NameReopened(r.Context(), changes[r.URL.Path])
	}), nil))
	defer server.Close()
	client, err := backend.New(server.URL, "key")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string][][]string{"/nothing": nil, "/two": {changes["/two"]}, "/many": {nil}} {
		var got [][]string
		client.Reopen = func(skus []string) { got = append(got, skus) }
		answer := httptest.NewRecorder()
		client.Proxy(slog.New(slog.DiscardHandler)).ServeHTTP(answer, httptest.NewRequest(http.MethodPost, path, nil))
		if !reflect.DeepEqual(got, want) || answer.Header().Get("Cartq-Reopened") != "" {
			t.Errorf("%s reopened %q, want %q; the storefront got %v", path, got, want, answer.Header())
		}
	}
}
