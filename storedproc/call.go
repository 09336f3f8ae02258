package storedproc

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// maxNoteBytes bounds a reason, a reference or an order's details.
const maxNoteBytes = 1024

// call is one change that a client asked for.
type call struct {
	class capacity.Class
	scope rules.Scope
	// fingerprint goes with scope.Call, when there is an idempotency key.
	fingerprint int64
}

// keyed makes the call happen once per key. A key belongs to one kind of call
// on one subject: a user, a SKU or an order.
func (c call) keyed(key, kind, subject string, body any) (call, error) {
	if key == "" {
		return c, nil
	}
	canonical, err := json.Marshal(fingerprinted(body))
	c.scope.Call, c.fingerprint = cart.RequestID(kind+" "+subject, key), cart.Fingerprint(string(canonical))
	return c, err
}

// fingerprinted returns a body in the form whose JSON is digested. Stored
// fingerprints cover the members below even when they are empty, so these must
// not be omitted, or a retry that spans an upgrade would look like another call.
func fingerprinted(body any) any {
	value := reflect.ValueOf(body)
	if value.Kind() != reflect.Struct {
		return body
	}
	fields := slices.Collect(value.Type().Fields())
	for i, field := range fields {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name {
		case "cart_version", "reference", "pay_by", "expected_status", "details", "reason":
			fields[i].Tag = reflect.StructTag(`json:"` + name + `"`)
		}
	}
	return value.Convert(reflect.StructOf(fields)).Interface()
}

// replay returns the answer that the call's key got before, if any.
func (c call) replay(state *rules.State) (jsontext.Value, error) {
	switch {
	case state.Call == nil:
		return nil, nil
	case state.Call.Fingerprint != c.fingerprint:
		return nil, cart.KeyReused()
	}
	return state.Call.Answer, nil
}

// rule changes the state and returns what to answer. An error undoes its
// changes. An answer that is a *cart.Problem is a refusal that keeps them, and a
// nil answer is none. Neither is remembered under the call's key.
type rule func(*rules.State) (answer any, err error)

// run makes a call in one transaction, and returns its answer as JSON.
func (b *Backend) run(ctx context.Context, c call, apply rule) (answer jsontext.Value, err error) {
	var refusal *cart.Problem
	err = b.capacity.Do(ctx, c.class, timeoutOf(c.class), func(ctx context.Context) error {
		return b.inventory.update(ctx, c.scope, func(state *rules.State) (err error) {
			if answer, err = c.replay(state); answer != nil || err != nil {
				return err
			}
			result, err := apply(state)
			if refusal, _ = result.(*cart.Problem); refusal != nil || result == nil || err != nil {
				return err
			}
			if answer, err = json.Marshal(result); err == nil && c.scope.Call != "" {
				state.Remember(c.scope.Call, c.fingerprint, answer)
			}
			return err
		})
	})
	if err == nil && refusal != nil {
		return nil, refusal
	}
	return answer, err
}

// timeoutOf gives an operator's call time to read every cart, as a count may have to.
func timeoutOf(class capacity.Class) time.Duration {
	if class == capacity.Admin {
		return web.MaxWait
	}
	return callTimeout
}

// answer runs a call and answers with its result.
func (b *Backend) answer(e echo.Context, status int, c call, apply rule) error {
	answer, err := b.run(e.Request().Context(), c, apply)
	if err != nil {
		return err
	}
	return web.JSON(e, status, answer)
}

// answerOnce is answer for a POST, which may have an Idempotency-Key.
func (b *Backend) answerOnce(e echo.Context, status int, c call, subject string, body any, apply rule) error {
	key, err := web.IdempotencyKey(e)
	if err != nil {
		return err
	}
	if c, err = c.keyed(key, e.Path(), subject, body); err != nil {
		return err
	}
	return b.answer(e, status, c, apply)
}

// query runs a read under the caps.
func query[T any](ctx context.Context, b *Backend, class capacity.Class, read func(context.Context) (T, error)) (result T, err error) {
	err = b.capacity.Do(ctx, class, callTimeout, func(ctx context.Context) (err error) {
		result, err = read(ctx)
		return err
	})
	return result, err
}

func (b *Backend) read(ctx context.Context, class capacity.Class, scope rules.Scope) (*rules.State, error) {
	return query(ctx, b, class, func(ctx context.Context) (*rules.State, error) { return b.inventory.read(ctx, scope) })
}

// decodeFor returns a checked path parameter, and decodes the body.
func decodeFor(c echo.Context, param string, body any) (string, error) {
	name, err := web.Name(c, param)
	if err != nil {
		return "", err
	}
	return name, web.Decode(c, body)
}

// textParam returns a checked query parameter, which may be absent.
func textParam(c echo.Context, param string, maxBytes int) (string, error) {
	value := c.QueryParam(param)
	return value, cart.CheckText(param, value, maxBytes)
}
