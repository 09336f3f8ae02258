package httpapi

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"

	"cartq/pkg/web"
)

// The functions in this file turn a command or query into a handler. Each is named
// for what it passes after the context: the names in the path, the idempotency key,
// the JSON body. The command checks the names. required lists the members that a
// body must have although their zero is a valid value.

func plain[T any](do func(context.Context) (T, error)) echo.HandlerFunc {
	return handle(func(c echo.Context) (T, error) { return do(c.Request().Context()) })
}

func byName[T any](do func(ctx context.Context, name string) (T, error)) echo.HandlerFunc {
	return handle(func(c echo.Context) (T, error) { return do(c.Request().Context(), name(c, 0)) })
}

func byNames[T any](do func(ctx context.Context, first, second string) (T, error)) echo.HandlerFunc {
	return handle(func(c echo.Context) (T, error) { return do(c.Request().Context(), name(c, 0), name(c, 1)) })
}

func byBody[B, T any](do func(context.Context, B) (T, error), required ...string) echo.HandlerFunc {
	return decoded(required, func(c echo.Context, body B) (T, error) { return do(c.Request().Context(), body) })
}

func byNameBody[B, T any](do func(ctx context.Context, name string, body B) (T, error), required ...string) echo.HandlerFunc {
	return decoded(required, func(c echo.Context, body B) (T, error) { return do(c.Request().Context(), name(c, 0), body) })
}

func byKeyBody[B, T any](do func(ctx context.Context, key string, body B) (T, error), required ...string) echo.HandlerFunc {
	return byNameKeyBody(func(ctx context.Context, _, key string, body B) (T, error) { return do(ctx, key, body) }, required...)
}

func byNameKeyBody[B, T any](do func(ctx context.Context, name, key string, body B) (T, error), required ...string) echo.HandlerFunc {
	return decoded(required, func(c echo.Context, body B) (none T, err error) {
		key, err := web.IdempotencyKey(c)
		if err != nil {
			return none, err
		}
		return do(c.Request().Context(), name(c, 0), key, body)
	})
}

func decoded[B, T any](required []string, do func(echo.Context, B) (T, error)) echo.HandlerFunc {
	return handle(func(c echo.Context) (none T, err error) {
		var body B
		if err := web.Decode(c, &body, required...); err != nil {
			return none, err
		}
		return do(c, body)
	})
}

// handle answers with do's result.
func handle[T any](do func(echo.Context) (T, error)) echo.HandlerFunc {
	return func(c echo.Context) error {
		result, err := do(c)
		return web.Reply(c, result, err)
	}
}

// created makes a handler's success a 201 in place of a 200.
func created(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Status = http.StatusCreated
		return next(c)
	}
}

// name returns the path's name at a position, or "" if the path has none there.
func name(c echo.Context, position int) string {
	if position >= len(c.ParamNames()) {
		return ""
	}
	value, _ := web.Name(c, c.ParamNames()[position]) // the command checks it
	return value
}
