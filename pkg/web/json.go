package web

import (
	"bytes"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
)

// MaxBodyBytes is the limit on a JSON body.
const MaxBodyBytes = 1 << 20

var (
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	strict  = json.RejectUnknownMembers(true)
)

// recycle drops the largest buffers, or small calls would keep them alive.
func recycle(buf *bytes.Buffer) {
	if buf.Cap() <= MaxBodyBytes {
		buf.Reset()
		buffers.Put(buf)
	}
}

// Decode reads the JSON body into v. An empty body reads as {}. Unknown and
// repeated fields are refused, and so is a body that lacks a required one.
func Decode(c echo.Context, v any, required ...string) error {
	return DecodeUpTo(c, MaxBodyBytes, v, required...)
}

// DecodeUpTo is Decode for a route with a limit of its own.
func DecodeUpTo(c echo.Context, limitBytes int64, v any, required ...string) error {
	return ReadBody(c, limitBytes, func(body []byte) error {
		if err := unmarshal(body, v, strict); err != nil {
			return err
		}
		for _, name := range required {
			var members map[string]any
			if json.Unmarshal(body, &members) != nil || members[name] == nil {
				return cart.Invalid("%s is required", name)
			}
		}
		return nil
	})
}

func unmarshal(body []byte, v any, options json.Options) error {
	if len(body) == 0 {
		body = []byte("{}")
	}
	if err := json.Unmarshal(body, v, options); err != nil {
		return explain(err)
	}
	return nil
}

// ReadBody reads a body of at most limitBytes and lends it to use.
func ReadBody(c echo.Context, limitBytes int64, use func(body []byte) error) error {
	r := c.Request()
	if r.ContentLength > limitBytes {
		return TooLarge(limitBytes)
	}
	buf := buffers.Get().(*bytes.Buffer)
	defer recycle(buf)
	if _, err := buf.ReadFrom(http.MaxBytesReader(c.Response().Writer, r.Body, limitBytes)); err != nil {
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return err
		}
		return cart.Invalid("the body did not arrive whole")
	}
	return use(buf.Bytes())
}

// Reply answers with a result as JSON, or with a 204 if that is a struct{}, unless there is an error.
func Reply(c echo.Context, result any, err error) error {
	if err != nil {
		return err
	}
	if _, empty := result.(struct{}); empty {
		return c.NoContent(http.StatusNoContent)
	}
	return JSON(c, c.Response().Status, result)
}

// JSON answers with v.
func JSON(c echo.Context, status int, v any) error {
	return withJSON(v, func(line []byte) error { return c.Blob(status, echo.MIMEApplicationJSON, line) })
}

// withJSON lends v, as a line of JSON, to use.
func withJSON(v any, use func(line []byte) error) error {
	buf := buffers.Get().(*bytes.Buffer)
	defer recycle(buf)
	if err := json.MarshalWrite(buf, v); err != nil {
		return err
	}
	buf.WriteByte('\n')
	return use(buf.Bytes())
}

// explain rewords a decoding error in terms of the body, not of Go's types.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return cart.Invalid("%s is given twice", fieldName(syntax.JSONPointer))
		}
		return cart.Invalid("the body is not valid JSON: %v at byte %d", syntax.Err, syntax.ByteOffset)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return cart.Invalid("the body is not valid JSON")
	}
	field := fieldName(semantic.JSONPointer)
	if problem, ok := errors.AsType[*cart.Problem](err); ok {
		return cart.Invalid("%s %s", field, problem.Detail)
	}
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return cart.Invalid("%s is not a known field", field)
	case errors.Is(err, strconv.ErrRange):
		return cart.Invalid("%s is out of range", field)
	}
	return cart.Invalid("%s must be %s", field, describe(semantic.GoType))
}

// fieldName turns /items/0/sku into items[0].sku.
func fieldName(pointer jsontext.Pointer) string {
	var name strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name.WriteString("[" + token + "]")
		} else {
			name.WriteString("." + token)
		}
	}
	if name.Len() == 0 {
		return "the body"
	}
	const longestEcho = 200
	return strings.TrimPrefix(name.String()[:min(name.Len(), longestEcho)], ".")
}

func describe(t reflect.Type) string {
	switch {
	case t == nil:
		return "of another type"
	case t == reflect.TypeFor[time.Time]():
		return "an RFC 3339 time, such as 2030-01-02T15:04:05Z"
	case t.Kind() == reflect.String || t.Implements(reflect.TypeFor[interface{ MarshalText() ([]byte, error) }]()):
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "an array"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
