package web

import (
	"encoding/base64"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
)

// The bounds of ?limit=.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// Limit returns ?limit=.
func Limit(c echo.Context) (int, error) {
	text := c.QueryParam("limit")
	if text == "" {
		return DefaultLimit, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > MaxLimit {
		return 0, cart.Invalid("limit must be a whole number from 1 to %d", MaxLimit)
	}
	return limit, nil
}

// Cursor wraps a position in a list, for ?after=.
func Cursor[Position any](position Position) string {
	// Positions are plain numbers and checked text, which always encode.
	data, _ := json.Marshal(position)
	return base64.RawURLEncoding.EncodeToString(data)
}

// ParseCursor unwraps a Cursor. The empty one is the zero position.
func ParseCursor[Position any](cursor string) (position Position, err error) {
	if cursor == "" {
		return position, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(data, &position, strict) != nil {
		return position, cart.Invalid("after is not a cursor of this list; pass the previous page's next unchanged")
	}
	return position, nil
}

// Paging returns ?limit= and the position in ?after=.
func Paging[Position any](c echo.Context) (limit int, after Position, err error) {
	if limit, err = Limit(c); err != nil {
		return 0, after, err
	}
	after, err = ParseCursor[Position](c.QueryParam("after"))
	return limit, after, err
}

// PageOf cuts items to limit. Pass more than limit when there are more: that is
// how it knows to give a Next.
func PageOf[T, Position any](items []T, limit int, position func(T) Position) wire.Page[T] {
	if len(items) <= limit {
		return wire.Page[T]{Items: items}
	}
	return wire.Page[T]{Items: items[:limit], Next: Cursor(position(items[limit-1]))}
}
