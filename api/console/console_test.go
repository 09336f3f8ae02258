package console

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

// echoAPI answers with what reached it.
var echoAPI = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%s %s [%s] [%s]", r.Method, r.URL.RequestURI(), r.Header.Get("Authorization"), r.Header.Get("Cookie"))
})

func instance(keys ...string) http.Handler {
	return Handler(echoAPI, keys, new(memoryDocuments), slog.New(slog.DiscardHandler))
}

// send makes a call as the console's script would, but for the given headers.
func send(server http.Handler, method, target, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	request.Header.Set(scriptHeader, "1")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, request)
	return answer
}

func signIn(t *testing.T, server http.Handler, key string, headers ...string) *http.Cookie {
	t.Helper()
	answer := send(server, http.MethodPost, "/console/session", fmt.Sprintf(`{"key":%q}`, key), headers...)
	cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatalf("signing in gave %d %s", answer.Code, answer.Body)
	}
	return cookie
}

func callAPI(server http.Handler, method, to, token string, headers ...string) *httptest.ResponseRecorder {
	return send(server, method, "/console/api?to="+url.QueryEscape(to), "", append(headers, "Cookie", cookieName+"="+token)...)
}

func TestCookieIsClosedToScriptsAndOtherSites(t *testing.T) {
	cookie := signIn(t, instance("secret"), "secret")
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Path != "/console" || strings.Contains(cookie.Value, "secret") {
		t.Errorf("got %s", cookie)
	}
	if cookie := signIn(t, instance("secret"), "secret", "Origin", "https://example.com"); !cookie.Secure {
		t.Errorf("behind a proxy that ends TLS, got %s", cookie)
	}
}

func TestOnlyAnAdminKeySignsIn(t *testing.T) {
	for _, body := range []string{`{"key":"wrong"}`, `{"key":""}`, `{"key":" "}`, ``} {
		answer := send(instance("secret", " "), http.MethodPost, "/console/session", body)
		if answer.Code != http.StatusUnauthorized || answer.Header().Get("Set-Cookie") != "" {
			t.Errorf("%s gave %d", body, answer.Code)
		}
	}
}

func TestSessionWorksOnEveryInstanceThatHasItsKey(t *testing.T) {
	token := signIn(t, instance("old"), "old").Value
	const to = "/v1/admin/blocks/%2E%2E%2Fa?x=%26"
	if got := callAPI(instance("new", "old"), http.MethodPut, to, token).Body.String(); got != "PUT "+to+" [Bearer old] []" {
		t.Errorf("the API saw %s", got)
	}
	if answer := callAPI(instance("new"), http.MethodGet, to, token); answer.Code != http.StatusUnauthorized {
		t.Errorf("after its key was removed, the session gave %d", answer.Code)
	}
}

func TestBadTokensAreSignedOut(t *testing.T) {
	sign := func(key string, expiry int64) string { return session{key, "ID", time.Unix(expiry, 0)}.token() }
	now := time.Now().Unix()
	expired := sign("secret", now-1)
	for name, token := range map[string]string{
		"none":                "",
		"the key itself":      "secret",
		"expired":             expired,
		"extended by hand":    strings.Replace(expired, fmt.Sprint(now-1), fmt.Sprint(now+3600), 1),
		"signed with a blank": sign("", now+3600),
	} {
		if answer := callAPI(instance("secret", ""), http.MethodGet, "/v1/admin/live", token); answer.Code != http.StatusUnauthorized {
			t.Errorf("%s: got %d", name, answer.Code)
		}
	}
}

func TestOtherSitesCannotUseTheSession(t *testing.T) {
	server := instance("secret")
	token := signIn(t, server, "secret").Value
	for name, test := range map[string]struct{ method, header, value string }{
		"a link or an image": {http.MethodGet, scriptHeader, ""},
		"a form":             {http.MethodPost, scriptHeader, ""},
		"another site":       {http.MethodPut, "Sec-Fetch-Site", "cross-site"},
		"another port":       {http.MethodPut, "Sec-Fetch-Site", "same-site"},
		"an older browser":   {http.MethodDelete, "Origin", "http://other.test"},
	} {
		if answer := callAPI(server, test.method, "/v1/admin/live", token, test.header, test.value); answer.Code != http.StatusForbidden {
			t.Errorf("%s: got %d", name, answer.Code)
		}
	}
}

func TestCookieOpensOnlyTheAPIThroughTheConsole(t *testing.T) {
	server := instance("secret")
	token := signIn(t, server, "secret").Value
	for _, to := range []string{"", "/console/api", "//other.test/v1/", "http://other.test/v1/x", "/v1/%zz"} {
		if answer := callAPI(server, http.MethodGet, to, token); answer.Code != http.StatusBadRequest {
			t.Errorf("to=%s gave %d", to, answer.Code)
		}
	}
	for _, path := range []string{"/v1/admin/live", "/consoles"} {
		if got := send(server, http.MethodGet, path, "", "Cookie", cookieName+"="+token).Body.String(); !strings.HasPrefix(got, "GET "+path+" [] ") {
			t.Errorf("the API saw %s", got)
		}
	}
}

func TestPagesHaveAStrictPolicy(t *testing.T) {
	for path, contentType := range map[string]string{"/console/": "text/html", "/console/main.js": "text/javascript"} {
		answer := send(instance("secret"), http.MethodGet, path, "")
		policy := answer.Header().Get("Content-Security-Policy")
		if answer.Code != http.StatusOK || !strings.HasPrefix(answer.Header().Get("Content-Type"), contentType) ||
			!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s gave %d %v", path, answer.Code, answer.Header())
		}
	}
}
