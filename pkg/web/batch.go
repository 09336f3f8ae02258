package web

import (
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// Entry is one element of a batch, or the error that it would have had as a body.
type Entry[T any] struct {
	Value T
	Err   error
}

// Entries is the list in a batch's body. A faulty entry spoils no other.
type Entries[T any] []Entry[T]

// UnmarshalJSONFrom reads the list.
func (e *Entries[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if *e != nil {
		return cart.Invalid("is given twice")
	}
	const usualEntryBytes = 100
	*e = make(Entries[T], 0, min(len(decoder.UnreadBuffer())/usualEntryBytes, wire.MaxBatchEntries))
	if start, err := decoder.ReadToken(); err != nil {
		return err
	} else if start.Kind() != '[' {
		return cart.Invalid("must be an array")
	}
	for decoder.PeekKind() != ']' {
		if len(*e) == wire.MaxBatchEntries {
			return cart.Invalid("has more than the limit of %d entries", wire.MaxBatchEntries)
		}
		*e = append(*e, Entry[T]{})
		if err := (*e)[len(*e)-1].read(decoder); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

// read takes one pass with a strict decoder, and fails on any fault. With the lenient one
// it takes two, and leaves the entry's own fault in Err.
func (e *Entry[T]) read(decoder *jsontext.Decoder) error {
	if isLenient, _ := json.GetOption(decoder.Options(), jsontext.AllowDuplicateNames); !isLenient {
		return json.UnmarshalDecode(decoder, &e.Value)
	}
	text, err := decoder.ReadValue()
	if len(text) > MaxBodyBytes {
		e.Err = TooLarge(MaxBodyBytes)
	} else {
		e.Err = unmarshal(text, &e.Value, strict)
	}
	return err
}

// lenient leaves it to each entry to refuse repeated fields and broken text.
var lenient = json.JoinOptions(strict, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// DecodeBatch reads the JSON body into v, whose required field of that name is entries.
func DecodeBatch[T any](c echo.Context, v any, name string, entries *Entries[T]) error {
	err := ReadBody(c, wire.MaxBatchBytes, func(body []byte) error {
		if len(body) <= MaxBodyBytes && json.Unmarshal(body, v, strict) == nil {
			return nil
		}
		*entries = nil
		return unmarshal(body, v, lenient)
	})
	if err == nil && len(*entries) == 0 {
		return cart.Invalid("%s must have 1 to %d entries, not 0", name, wire.MaxBatchEntries)
	}
	return err
}

// JSONLines writes the next lines of a 200. If more is to follow, they are sent at once.
func JSONLines[T any](c echo.Context, lines []T, more bool) error {
	response := c.Response()
	if !response.Committed {
		response.Header().Set(echo.HeaderContentType, wire.JSONLines)
		response.Header().Set("X-Accel-Buffering", "no") // or nginx would keep the lines back
	}
	for i := range lines {
		err := withJSON(&lines[i], func(line []byte) error {
			_, err := response.Write(line)
			return err
		})
		if err != nil {
			return err
		}
	}
	if !more {
		return nil
	}
	return http.NewResponseController(response.Writer).Flush()
}
