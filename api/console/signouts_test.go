package console

import (
	"log/slog"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"cartq/pkg/cart/carttest"
)

type memoryDocuments struct{ carttest.MemoryDocuments }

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
	signOut(first, "made up")
	if docs, _ := shared.List(t.Context(), "console-sign-out"); len(docs) != 1 || time.Until(docs[0].ExpiresAt).Round(time.Hour) != sessionLifetime {
		t.Errorf("stored %+v, want one sign-out that lasts as long as its session", docs)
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

		shared.Down.Store(true)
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
