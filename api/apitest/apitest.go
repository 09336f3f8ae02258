// Package apitest holds real answers to the API's OpenAPI document.
package apitest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"cartq/api"
)

// Document returns the OpenAPI document, checked. Its objects are closed here,
// though not for clients, so that a field nobody documented fails a test.
var Document = sync.OnceValues(func() (*openapi3.T, error) {
	doc, err := openapi3.NewLoader().LoadFromData(api.OpenAPI)
	if err != nil {
		return nil, err
	}
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return doc, doc.Validate(context.Background())
})

// Transport fails t for every answer through it that the document does not
// allow. It reads each body whole, so it does not suit a test of streaming.
func Transport(t testing.TB, next http.RoundTripper) http.RoundTripper { return checker{t, next} }

type checker struct {
	t    testing.TB
	next http.RoundTripper
}

func (c checker) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if err := Check(r, response.StatusCode, response.Header, body); err != nil {
		c.t.Errorf("%s %s answered %d %.500s\nwhich openapi.yaml does not allow: %v", r.Method, r.URL.RequestURI(), response.StatusCode, body, err)
	}
	return response, nil
}

// Check reports how an answer to r departs from the document.
func Check(r *http.Request, status int, header http.Header, body []byte) error {
	doc, err := Document()
	if err != nil {
		return err
	}
	route := findRoute(doc, r)
	if route == nil {
		if status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusUnauthorized {
			return nil
		}
		return errors.New("the route is not documented")
	}
	if status < http.StatusBadRequest && route.Operation.Responses.Status(status) == nil {
		return fmt.Errorf("status %d is not documented", status)
	}
	contentType := header.Get("Content-Type")
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
		Status:                 status,
		Header:                 header,
		Body:                   io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{
			// The document says only that these are text.
			ExcludeResponseBody: strings.HasPrefix(contentType, "text/csv") || strings.HasPrefix(contentType, "application/x-ndjson"),
		},
	})
}

// findRoute matches the path still escaped, as a name may hold a slash.
func findRoute(doc *openapi3.T, r *http.Request) *routers.Route {
	for template, item := range doc.Paths.Map() {
		if operation := item.GetOperation(r.Method); operation != nil && matches(template, r.URL.EscapedPath()) {
			return &routers.Route{Spec: doc, Path: template, PathItem: item, Method: r.Method, Operation: operation}
		}
	}
	return nil
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func matches(template, escapedPath string) bool {
	matched, _ := path.Match(pathParameter.ReplaceAllString(template, "*"), escapedPath) // a malformed template matches nothing
	return matched
}
