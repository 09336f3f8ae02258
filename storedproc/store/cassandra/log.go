package cassandra

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"cartq/pkg/batch"
)

// keptEntries is the log's length. It lets the longest read, an audit, go on for minutes of a sale.
const keptEntries = 1 << 16

var (
	// errOvertaken means that another backend has committed since the rows were read.
	errOvertaken = errors.New("another backend committed first")
	errRewound   = errors.New("the commit log has gone back, as after a restore")
)

// commitLog is the chain of entries that ends at the one that cartq_head names. An entry
// is committed only once the one before it is in the tables.
type commitLog struct {
	db *database
	// heads lets the reads that are in flight share one read of the head.
	heads    *batch.Batcher[struct{}, *entry]
	latest   atomic.Pointer[sighting]
	applying sync.Mutex // held while an entry is written to the tables
	applied  string     // the ID of the last that this process wrote
	// nextEvent is the least ID for an event. The clock puts it beyond those that a restore has undone.
	nextEvent atomic.Int64
}

// sighting is an entry, and when it was the head.
type sighting struct {
	*entry
	at time.Time
}

func newCommitLog(db *database) *commitLog {
	l := &commitLog{db: db}
	l.latest.Store(&sighting{entry: &entry{id: firstEntry}})
	l.skipEventIDs()
	limits := batch.Limits{Size: 1 << 16, Waiting: 1 << 16, InFlight: 1, Timeout: batchTimeout}
	l.heads = batch.New(limits, func(ctx context.Context, calls []struct{}) ([]*entry, error) {
		head, err := l.readHead(ctx, gocql.LocalQuorum)
		return slices.Repeat([]*entry{head}, len(calls)), err
	})
	return l
}

func (l *commitLog) skipEventIDs() {
	l.nextEvent.Store((time.Now().UnixMicro()/stretchEvents + 1) * stretchEvents)
}

// head returns an entry that was the head at some moment of the call.
func (l *commitLog) head(ctx context.Context) (*entry, error) { return l.heads.Do(ctx, struct{}{}) }

func (l *commitLog) readHead(ctx context.Context, consistency gocql.Consistency) (*entry, error) {
	before := l.latest.Load()
	var number int64
	var id string
	err := l.db.run(ctx, func(session *gocql.Session) gocql.Statement {
		return session.Query("SELECT number, entry FROM cartq_head WHERE id = ?", 0).Consistency(consistency)
	}, func(answer *gocql.Iter) { answer.Scan(&number, &id) })
	if err != nil {
		return nil, err
	}
	if number < before.number {
		l.skipEventIDs()
	}
	head, err := l.entry(ctx, number, id)
	if err == nil {
		l.latest.CompareAndSwap(before, &sighting{head, time.Now()})
	}
	return head, err
}

func (l *commitLog) entry(ctx context.Context, number int64, id string) (*entry, error) {
	if latest := l.latest.Load(); latest.id == id {
		return latest.entry, nil
	} else if id == firstEntry {
		return &entry{id: id}, nil
	}
	pieces, err := l.db.where(ctx, entries, "WHERE part = ? AND name > ? AND name < ?", stamp(number), id, id+afterAll)
	if err != nil {
		return nil, err
	}
	return joinPieces(number, id, pieces)
}

// since shows use the entries that follow one, from the head back.
func (l *commitLog) since(ctx context.Context, old, head *entry, use func(*entry)) (err error) {
	for e := head; e.number > old.number; {
		if use(e); e.previous == old.id {
			return nil
		}
		if e, err = l.entry(ctx, e.number-1, e.previous); err != nil {
			return err
		}
	}
	return errRewound
}

// append commits an entry after another. With any error but errOvertaken, it may have.
func (l *commitLog) append(ctx context.Context, previous, e *entry) error {
	pieces, err := e.pieces()
	if err == nil {
		err = l.db.write(ctx, pieces, e.number)
	}
	if err == nil {
		err = l.ensureApplied(ctx, previous)
	}
	if err == nil {
		err = l.moveHead(ctx, previous, e)
	}
	if err != nil {
		return err
	}
	l.latest.Store(&sighting{e, time.Now()})
	// The entry is committed, and reads see it in the log. If this fails, the next commit does it again.
	l.applying.Lock()
	go func() {
		defer l.applying.Unlock()
		_ = l.apply(ctx, e)
	}()
	return nil
}

// moveHead is the commit. An attempt that timed out may have been applied, and a later one
// then fails its own condition. So unless one is told that it won, the log says who did.
func (l *commitLog) moveHead(ctx context.Context, previous, e *entry) error {
	won := false
	err := l.db.run(ctx, func(session *gocql.Session) gocql.Statement {
		return session.Query("UPDATE cartq_head SET number = ?, entry = ? WHERE id = ? IF entry = ?", e.number, e.id, 0, previous.id).NoSkipMetadata()
	}, func(answer *gocql.Iter) {
		columns := map[string]any{}
		won = answer.MapScan(columns) && columns["[applied]"] == true
	})
	if won {
		return nil
	}
	head, headErr := l.readHead(ctx, gocql.LocalSerial)
	if headErr != nil || head.id == previous.id {
		return errors.Join(errors.New("a commit may or may not have been made"), err, headErr)
	}
	if err := l.since(ctx, previous, head, func(each *entry) { won = each.id == e.id }); won || err != nil {
		return err
	}
	return errOvertaken
}

// appliedRow has the ID of an entry that is in the tables, which spares the next backend from writing it again.
var appliedRow = row{table: entries, part: "applied"}

func (l *commitLog) ensureApplied(ctx context.Context, e *entry) error {
	l.applying.Lock()
	defer l.applying.Unlock()
	if e.id == l.applied || e.id == firstEntry {
		return nil
	}
	if found, err := l.db.read(ctx, []row{appliedRow}); err != nil || found[appliedRow] == e.id {
		return err
	}
	return l.apply(ctx, e)
}

// apply goes on past its caller's deadline: nothing more can be committed until it has been done once.
func (l *commitLog) apply(ctx context.Context, e *entry) error {
	ctx = context.WithoutCancel(ctx)
	err := l.db.write(ctx, e.writes, e.number)
	if err == nil {
		l.applied = e.id
		go func() { _ = l.db.write(ctx, rows{appliedRow: e.id}, e.number) }()
	}
	return err
}
