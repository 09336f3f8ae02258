package proxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAConnectionKeepsItsTargetUntilThatClosesItOrIsDown(t *testing.T) {
	var servers []*httptest.Server
	for _, name := range []string{"a", "b"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/close" {
				w.Header().Set("Connection", "close")
			}
			_, _ = io.WriteString(w, name)
		}))
		defer server.Close()
		servers = append(servers, server)
	}
	p := New()
	defer p.Close()
	url := p.Listen("worker", Backend, servers[0].URL, servers[1].URL)
	var answered string
	get := func(paths ...string) {
		for _, path := range paths {
			response, err := servers[1].Client().Get(url + path)
			if err != nil {
				t.Fatal(err)
			}
			name, _ := io.ReadAll(response.Body)
			response.Body.Close()
			answered += string(name)
		}
	}
	get("/", "/", "/close", "/", "/")
	servers[0].Close()
	p.client.CloseIdleConnections()
	get("/")
	if answered != "bbbaab" {
		t.Errorf("the calls were answered by %s, want bbbaab", answered)
	}
}
