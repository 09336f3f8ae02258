package cassandra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"cartq/storedproc/store"
)

// maxRowBytes is half of the largest write that Cassandra and ScyllaDB take by default.
// A row that they refused after its commit would stop all later commits.
const maxRowBytes = 8 << 20

// errUnstorable is in the error about a record that cannot be written.
var errUnstorable = errors.New("a record cannot be stored")

// tx is one attempt at some work on a view, with the writes that it has made. Its methods
// return no errors: the first is kept in err, and what they return after that does not count.
type tx struct {
	ctx    context.Context
	view   *view
	marks  marks
	writes rows
	// edits are changes to lists that are not among the writes yet.
	edits map[list]map[string]edit
	err   error
}

func newTx(ctx context.Context, v *view) *tx {
	return &tx{ctx: ctx, view: v, marks: v.entry.marks, writes: rows{}, edits: map[list]map[string]edit{}}
}

func (t *tx) fail(err error) { t.err = cmp.Or(t.err, err) }

func (t *tx) changed() bool { return len(t.writes)+len(t.edits) > 0 || t.marks != t.view.entry.marks }

// confirm reports whether all that was read is of one moment, so that a rule may see it.
func (t *tx) confirm() bool {
	if t.err == nil {
		moved, err := t.view.catchUp(t.ctx)
		if t.fail(err); moved {
			t.fail(errOvertaken)
		}
	}
	return t.err == nil
}

// known returns a row's value if no read is needed for it.
func (t *tx) known(r row) (value string, ok bool) {
	if value, ok = t.writes[r]; !ok {
		return t.view.known(r)
	}
	return value, ok
}

// fetch reads rows all at once, so that get finds them.
func (t *tx) fetch(wanted ...row) {
	var missing []row
	for _, r := range wanted {
		if _, ok := t.known(r); !ok {
			missing = append(missing, r)
		}
	}
	if len(missing) == 0 || t.err != nil {
		return
	}
	found, err := t.view.log.db.read(t.ctx, missing)
	if t.fail(err); err == nil {
		for _, r := range missing {
			t.view.add(r, found[r])
		}
	}
}

func (t *tx) get(r row) string {
	value, ok := t.known(r)
	if !ok {
		t.fetch(r)
		value, _ = t.known(r)
	}
	return value
}

// put writes a row, or with no value deletes it.
func (t *tx) put(r row, value string) {
	if len(value) > maxRowBytes {
		t.fail(fmt.Errorf("%w: %q has %d bytes, and the limit is %d", errUnstorable, r.part, len(value), maxRowBytes))
	}
	t.writes[r] = value
}

// must takes what an encoder returns.
func (t *tx) must(encoded string, err error) string {
	if err != nil {
		t.fail(fmt.Errorf("%w: %w", errUnstorable, err))
	}
	return encoded
}

// decode returns the record in a stored value, or nil if there is none.
func decode[Record any](t *tx, decoder func(key, stored string) (*Record, error), key, stored string) *Record {
	if stored == "" {
		return nil
	}
	found, err := decoder(key, stored)
	t.fail(err)
	return found
}

// decoded is decode for a row of plain JSON.
func decoded[Record any](t *tx, r row) *Record {
	decoder := func(key, stored string) (*Record, error) { return store.Decode[Record]("the record", key, stored) }
	return decode(t, decoder, r.part+r.name, t.get(r))
}

// fetched passes on some things, each once its row has been read. It reads further ahead the more are taken.
func fetched[T any](t *tx, things iter.Seq[T], rowOf func(T) row) iter.Seq[T] {
	const mostAhead = 4 * keysPerRead
	return func(yield func(T) bool) {
		var waiting []T
		passOn := func() bool {
			t.fetch(rowsOf(waiting, rowOf)...)
			return !slices.ContainsFunc(waiting, func(thing T) bool { return t.err != nil || !yield(thing) })
		}
		ahead := 1
		for thing := range things {
			if waiting = append(waiting, thing); len(waiting) == ahead {
				if !passOn() {
					return
				}
				waiting, ahead = nil, min(4*ahead, mostAhead)
			}
		}
		passOn()
	}
}

func rowsOf[T any](things []T, rowOf func(T) row) []row {
	found := make([]row, len(things))
	for i, thing := range things {
		found[i] = rowOf(thing)
	}
	return found
}

// numbers counts from first through last, or backwards over the same.
func numbers(first, last int64, backwards bool) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for n := first; n <= last; n++ {
			if !backwards && !yield(n) || backwards && !yield(first+last-n) {
				return
			}
		}
	}
}
