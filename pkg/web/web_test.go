package web_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

func call(route, target, body string, handle echo.HandlerFunc) *httptest.ResponseRecorder {
	e, answer := web.New(slog.New(slog.DiscardHandler)), httptest.NewRecorder()
	web.Add(e, &wire.Route{Method: http.MethodPost, Path: route, Query: map[string]bool{"wait": false, "x": true}}, handle)
	e.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, target, strings.NewReader(body)))
	return answer
}

func TestWaitIsReadHoweverTheQueryIsWritten(t *testing.T) {
	for query, want := range map[string]string{
		"": "0s", "wait=5s": "5s", "wait=5%73": "5s", "wait=5s&x=1": "5s", "x=1&wait=5s": "5s", "x=1&x=2": "0s",
		"await=5s": "is not a query parameter of this route, which takes wait, x", "wait=1s&wait=2s": "wait is given 2 times",
		"wait=": "wait has no value", "wait=5s&x=": "x has no value", "wait=5s;x=1": "percent-encoded", "wait=+5s": "must be a duration",
	} {
		answer := call("/", "/?"+query, "", func(c echo.Context) error {
			wait, err := web.Wait(c)
			if err != nil {
				return err
			}
			return c.String(http.StatusOK, wait.String())
		})
		if got := answer.Body.String(); got != want && (answer.Code == http.StatusOK || !strings.Contains(got, want)) {
			t.Errorf("%s: %s, want %s", query, got, want)
		}
	}
}

func TestDecodeNamesTheFieldAndTheCause(t *testing.T) {
	for body, want := range map[string]string{
		`{"items":[{"quantity":1.5}]}`:                 "items[0].quantity must be a whole number",
		`{"items":[{"quantity":9223372036854775808}]}`: "items[0].quantity is out of range",
		`{"items":[{"SKU":"a"}]}`:                      "items[0].SKU is not a known field",
		`{"items":[],"items":[]}`:                      "items is given twice",
		`{"items":{}}`:                                 "items must be an array",
		`{"at":"tomorrow"}`:                            "at must be an RFC 3339 time",
		`[]`:                                           "the body must be an object",
		`{} {}`:                                        "not valid JSON",
		"{\"items\":[{\"sku\":\"\xff\"}]}":             "not valid JSON",
	} {
		answer := call("/", "/", body, func(c echo.Context) error {
			return web.Decode(c, &struct {
				Items []cart.Item `json:"items"`
				At    time.Time   `json:"at"`
			}{})
		})
		if answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s: %d %s, want %q", body, answer.Code, answer.Body, want)
		}
	}
}

func TestNamesAreDecodedExactlyOnce(t *testing.T) {
	for escaped, want := range map[string]string{"a%2Fb": "a/b", "100%25": "100%", "%252F": "%2F", "a+b%20c": "a+b c", "%E9%9D%B4%2F%2541": "靴/%41"} {
		answer := call("/:sku", "/"+escaped, "", func(c echo.Context) error {
			name, err := web.Name(c, "sku")
			return errors.Join(err, c.String(http.StatusOK, name))
		})
		if answer.Body.String() != want {
			t.Errorf("%s became %q, want %q", escaped, answer.Body, want)
		}
	}
}

func TestAnUnexpectedErrorLeaksNothing(t *testing.T) {
	answer := call("/", "/", "", func(echo.Context) error { return errors.New("SELECT secret FROM db.internal:5432") })
	if body := answer.Body.String(); answer.Code != http.StatusInternalServerError || strings.Contains(body, "secret") || !strings.Contains(body, "internal_error") {
		t.Errorf("%d %s", answer.Code, body)
	}
}

func TestABlankKeyOpensNothing(t *testing.T) {
	keys := web.NewKeys("old", "", " new ")
	for key, want := range map[string]bool{"old": true, "new": true, "": false, "ol": false, "OLD": false} {
		if keys.Has(key) != want {
			t.Errorf("Has(%q) = %v", key, !want)
		}
	}
}

func FuzzParseCursor(f *testing.F) {
	type position struct {
		Time int64  `json:"t"`
		ID   string `json:"id"`
	}
	f.Add(web.Cursor(position{5, "a"}))
	f.Add("!")
	f.Fuzz(func(t *testing.T, cursor string) {
		parsed, err := web.ParseCursor[position](cursor)
		if err != nil {
			if web.AsProblem(err).Status != http.StatusBadRequest {
				t.Fatalf("a bad cursor gave %v, not a 400", err)
			}
			return
		}
		if again, err := web.ParseCursor[position](web.Cursor(parsed)); err != nil || again != parsed {
			t.Fatalf("%v came back as %v, %v", parsed, again, err)
		}
	})
}
