package inventory

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"cartq/pkg/cart"
	"cartq/storedproc/capacity"
	"cartq/storedproc/rules"
)

// maxNoteBytes bounds a reason or an order's details.
const maxNoteBytes = 1024

// call says what a command or query locks and loads, and which cap it waits for.
type call struct {
	class capacity.Class
	scope rules.Scope
	// fingerprint goes with scope.Call, when there is an idempotency key.
	fingerprint int64
	// invalid is the first fault in the input. The call then returns it and does nothing.
	invalid error
	// leavesReleases keeps change from releasing surplus holds, as its caller does that later.
	leavesReleases bool
}

// check adds the results of checking the call's input.
func (c call) check(faults ...error) call {
	c.invalid = cmp.Or(c.invalid, cmp.Or(faults...))
	return c
}

// once makes the call happen once per idempotency key, if it has one. A key
// belongs to one kind of call on one subject: a user, a SKU or an order. The kind
// is part of the stored ID, so it must never change.
func (c call) once(key, kind, subject string, body any) call {
	if key == "" {
		return c
	}
	canonical, err := json.Marshal(fingerprinted(body))
	c.scope.Call, c.fingerprint = cart.RequestID(kind+" "+subject, key), cart.Fingerprint(string(canonical))
	return c.check(err)
}

// fingerprinted returns a body in the form whose JSON is digested. Stored
// fingerprints cover the members below even when they are empty, so these must
// not be omitted, or a retry that spans an upgrade would look like another call.
func fingerprinted(body any) any {
	value := reflect.ValueOf(body)
	if value.Kind() != reflect.Struct {
		return body
	}
	if form, known := fingerprintedForms.Load(value.Type()); known {
		return value.Convert(form.(reflect.Type)).Interface()
	}
	fields := slices.Collect(value.Type().Fields())
	for i, field := range fields {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name {
		case "cart_version", "reference", "pay_by", "expected_status", "details", "reason":
			fields[i].Tag = reflect.StructTag(`json:"` + name + `"`)
		}
	}
	fingerprintedForms.Store(value.Type(), reflect.StructOf(fields))
	return fingerprinted(body)
}

// fingerprintedForms has that form's type for each type of body, as making one is slow.
var fingerprintedForms sync.Map

// replay fills in the answer that the call's key got before, and reports whether there is one.
func (c call) replay(state *rules.State, answer any) (bool, error) {
	switch {
	case state.Call == nil:
		return false, nil
	case state.Call.Fingerprint != c.fingerprint:
		return false, cart.KeyReused()
	}
	return true, json.Unmarshal(state.Call.Answer, answer)
}

// commitAnd is an error by which a rule keeps its changes. The call then returns
// err, and is not remembered under its key.
type commitAnd struct{ err error }

func (commitAnd) Error() string { return "commit, and do not remember the call" }

// change runs a rule in one transaction. An error from the rule undoes its changes,
// unless it is a commitAnd.
func change[T any](ctx context.Context, b *Backend, c call, rule func(*rules.State) (T, error)) (answer T, err error) {
	if c.invalid != nil {
		return answer, c.invalid
	}
	var after commitAnd
	var changes *rules.Changes
	err = b.capacity.Do(ctx, c.class, callTimeout, func(ctx context.Context) error {
		return b.inventory.update(ctx, c.scope, func(state *rules.State) (err error) {
			answer, after, changes = *new(T), commitAnd{}, state.Changes() // the store may run this again
			if replayed, err := c.replay(state, &answer); replayed || err != nil {
				return err
			}
			if answer, err = rule(state); errors.As(err, &after) {
				return nil
			}
			if err != nil || c.scope.Call == "" {
				return err
			}
			stored, err := json.Marshal(answer)
			state.Remember(c.scope.Call, c.fingerprint, stored)
			return err
		})
	})
	if err == nil && !c.leavesReleases {
		b.releaseAfter(ctx, c, changes.Tasks)
	}
	return answer, cmp.Or(err, after.err)
}

// apply is change for a rule that has no answer and cannot refuse.
func apply(ctx context.Context, b *Backend, c call, rule func(*rules.State)) error {
	_, err := change(ctx, b, c, func(state *rules.State) (struct{}, error) {
		rule(state)
		return struct{}{}, nil
	})
	return err
}

// load is view for a caller that wants the state itself.
func load(ctx context.Context, b *Backend, c call) (*rules.State, error) {
	return view(ctx, b, c, func(state *rules.State) (*rules.State, error) { return state, nil })
}

// view loads a call's scope without locking it, and returns what show makes of it.
func view[T any](ctx context.Context, b *Backend, c call, show func(*rules.State) (T, error)) (answer T, err error) {
	if c.invalid != nil {
		return answer, c.invalid
	}
	state, err := query(ctx, b, c.class, func(ctx context.Context) (*rules.State, error) { return b.inventory.read(ctx, c.scope) })
	if err != nil {
		return answer, err
	}
	return show(state)
}

// query runs a read under the caps.
func query[T any](ctx context.Context, b *Backend, class capacity.Class, read func(context.Context) (T, error)) (result T, err error) {
	err = b.capacity.Do(ctx, class, callTimeout, func(ctx context.Context) (err error) {
		result, err = read(ctx)
		return err
	})
	return result, err
}
