package console

import (
	"context"
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart"
)

type memoryDocuments struct {
	cart.Documents
	docs []cart.Document
	err  error
}

func (m *memoryDocuments) Put(_ context.Context, doc cart.Document) error {
	if m.err == nil {
		m.docs = append(m.docs, doc)
	}
	return m.err
}

func (m *memoryDocuments) List(context.Context, string) ([]cart.Document, error) {
	if m.err != nil {
		return nil, m.err
	}
	return m.docs, nil
}

func (m *memoryDocuments) instance() http.Handler {
	return Handler(echoAPI, []string{"secret"}, m, slog.New(slog.DiscardHandler))
}

func signOut(server http.Handler, token string) int {
	return send(server, http.MethodDelete, "/console/session", "", "Cookie", cookieName+"="+token).Code
}

func works(server http.Handler, token string) bool {
	return callAPI(server, http.MethodGet, "/v1/admin/live", token).Code == http.StatusOK
}

func TestSigningOutEndsThatSessionOnEveryInstance(t *testing.T) {
	shared := new(memoryDocuments)
	first, second := shared.instance(), shared.instance()
	ended, other := signIn(t, first, "secret").Value, signIn(t, first, "secret").Value
	if !works(second, ended) || signOut(first, ended) != http.StatusNoContent {
		t.Fatal("could not use the session and sign out")
	}
	for name, server := range map[string]http.Handler{"the same": first, "another": second, "a restarted": shared.instance()} {
		if works(server, ended) || !works(server, other) {
			t.Errorf("on %s instance the ended session works: %v; the other one: %v", name, works(server, ended), works(server, other))
		}
	}
	if signOut(first, "made up"); len(shared.docs) != 1 || time.Until(shared.docs[0].ExpiresAt).Round(time.Hour) != sessionLifetime {
		t.Errorf("stored %+v, want one sign-out that lasts as long as its session", shared.docs)
	}
}

func TestAnOutageNeitherClosesTheConsoleNorRevivesASession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := new(memoryDocuments)
		inUse, unused := shared.instance(), shared.instance()
		ended, open := signIn(t, inUse, "secret").Value, signIn(t, inUse, "secret").Value
		time.Sleep(time.Hour)
		signOut(inUse, ended)
		works(inUse, open)

		shared.err = context.DeadlineExceeded
		for range 5 {
			time.Sleep(staleAfter / 2)
			if works(inUse, ended) || works(unused, ended) || !works(inUse, open) {
				t.Fatal("the ended session works, or the open one does not")
			}
		}
		if !works(unused, signIn(t, unused, "secret").Value) {
			t.Error("a new session does not work")
		}
		if status := signOut(inUse, open); status != http.StatusServiceUnavailable {
			t.Errorf("a sign-out that was not stored gave %d", status)
		}
	})
}
