package cassandra

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// keptViewBytes bounds what the committer remembers from one commit to the next.
const keptViewBytes = 16 << 20

// update is one caller's part of a commit.
type update struct {
	ctx context.Context
	// scope says which rows to read ahead of work.
	scope rules.Scope
	work  func(*tx) error
	// failure keeps it out of later attempts.
	failure error
}

// committer makes one entry of all the updates that waited for the last one. It is used by one goroutine at a time.
type committer struct {
	log   *commitLog
	turns *turns
	// view is kept while no other backend commits, so that a hot product is not read again.
	view *view
}

// errLeftOut means that an update has failed, perhaps halfway through its writes.
var errLeftOut = errors.New("the others must be run again")

// commit returns each update's own error.
func (c *committer) commit(ctx context.Context, updates []*update) (refusals []error, err error) {
	defer c.turns.rest()
	for err = errLeftOut; errors.Is(err, errLeftOut) || errors.Is(err, errOvertaken); {
		if err = c.turns.wait(ctx, errors.Is(err, errOvertaken)); err == nil {
			refusals, err = c.attempt(ctx, updates)
		}
	}
	if err != nil {
		c.view = nil
	}
	return refusals, err
}

func (c *committer) attempt(ctx context.Context, updates []*update) (refusals []error, err error) {
	if c.view == nil || c.view.bytes > keptViewBytes || c.view.entry.id != c.log.latest.Load().id {
		if c.view, err = c.log.newView(ctx); err != nil {
			return nil, err
		}
	}
	t := newTx(ctx, c.view)
	var first []row
	for _, u := range updates {
		first = append(first, t.firstRows(u.scope)...)
	}
	t.fetch(first...)
	c.view.confirmed = false // it may be old, and a refusal has no commit to find that out
	if _, err := c.view.catchUp(ctx); err != nil || t.err != nil {
		return nil, cmp.Or(t.err, err)
	}

	t, refusals = newTx(ctx, c.view), make([]error, len(updates))
	for i, u := range updates {
		if refusals[i] = cmp.Or(u.failure, u.ctx.Err()); refusals[i] == nil {
			refusals[i] = u.work(t)
		}
		if errors.Is(t.err, store.ErrUnreadable) || errors.Is(t.err, errUnstorable) {
			u.failure = t.err
			return nil, errLeftOut
		} else if t.err != nil {
			return nil, t.err
		}
	}
	if t.flush(); !t.changed() || t.err != nil {
		t.confirm()
		return refusals, t.err
	}
	next := t.entry()
	if err = c.log.append(ctx, c.view.entry, next); err == nil {
		c.view.moveTo(next)
	}
	return refusals, err
}

// entry returns the writes as the entry that follows the view's.
func (t *tx) entry() *entry {
	e := &entry{number: t.view.entry.number + 1, id: rand.Text(), previous: t.view.entry.id, marks: t.marks, writes: t.writes}
	if e.number > keptEntries {
		e.writes[entryPartition(e.number-keptEntries)] = ""
	}
	for r, value := range e.writes {
		e.bytes += len(r.part) + len(r.name) + len(value) + 8
	}
	return e
}
