package backend_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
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
