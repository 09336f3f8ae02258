package cassandra

import (
	"context"
	"maps"
	"time"
)

// view is the store as of one entry. The tables may lack some of that entry, so it is
// looked in first. They may also have later entries, which catchUp finds out.
type view struct {
	log   *commitLog
	entry *entry
	// rows has what was read from the tables, and what the entries that the view has left behind wrote.
	rows  rows
	bytes int
	// confirmed says that the head was read after the tables last were.
	confirmed bool
}

// recentHead is how old a sighting of the head may be to start from. It bounds the entries that a view must then read.
const recentHead = 100 * time.Millisecond

func (l *commitLog) newView(ctx context.Context) (v *view, err error) {
	latest := l.latest.Load()
	v = &view{log: l, entry: latest.entry, rows: rows{}}
	if time.Since(latest.at) > recentHead {
		v.entry, err = l.head(ctx)
		v.confirmed = true
	}
	return v, err
}

// known returns a row's value, if the view has it.
func (v *view) known(r row) (value string, ok bool) {
	if value, ok = v.entry.writes[r]; !ok {
		value, ok = v.rows[r]
	}
	return value, ok
}

// add keeps a value that was read from the tables.
func (v *view) add(r row, value string) {
	const overhead = 100
	v.rows[r], v.bytes, v.confirmed = value, v.bytes+len(value)+overhead, false
}

// catchUp moves the view to the head, and reports whether that was another entry. All that it
// has read is then right: a row either has not changed, or is replaced from the log.
func (v *view) catchUp(ctx context.Context) (moved bool, err error) {
	if v.confirmed {
		return false, nil
	}
	head, err := v.log.head(ctx)
	if v.confirmed = err == nil; err != nil || head.id == v.entry.id {
		return false, err
	}
	between := rows{}
	err = v.log.since(ctx, v.entry, head, func(e *entry) {
		if e == head {
			return
		}
		v.bytes += e.bytes
		for r, value := range e.writes {
			if _, newer := between[r]; !newer {
				between[r] = value
			}
		}
	})
	if v.confirmed = err == nil; err == nil {
		v.moveTo(head)
		maps.Copy(v.rows, between)
	}
	return true, err
}

func (v *view) moveTo(next *entry) {
	maps.Copy(v.rows, v.entry.writes)
	v.entry, v.bytes = next, v.bytes+v.entry.bytes
}

// each shows use the rows of a table that the view has.
func (v *view) each(from table, use func(row, string)) {
	for r, value := range v.entry.writes {
		if r.table == from && value != "" {
			use(r, value)
		}
	}
	for r, value := range v.rows {
		if _, newer := v.entry.writes[r]; r.table == from && value != "" && !newer {
			use(r, value)
		}
	}
}
