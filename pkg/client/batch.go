package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/batch"
	"cartq/pkg/wire"
)

const (
	// Larger batches save little, and leave the server idle while they are filled.
	batchEntries = 200
	// maxEntryBytes keeps a batch within the server's limits on bytes and items, and within
	// the 1 MB that proxies commonly take. A larger entry goes alone.
	maxEntryBytes = 2000
	// batchPatience is how long a batch waits for the call before it. That call may be
	// held for seconds, while its requests are in line.
	batchPatience = 5 * time.Millisecond
)

// batcher sends concurrent attempts at one route together, through its batch route.
// Each caller still does its own retrying.
type batcher struct {
	client   *Client
	route    *wire.Route
	list     string // the body's field
	smallest int    // fewer entries than this go alone
	waiting  *batch.Batcher[*entry, struct{}]
	count    atomic.Int64  // of the entries that wait
	full     chan struct{} // holds a token once they fill a batch
}

// entry is one attempt that waits for its batch.
type entry struct {
	ctx     context.Context
	content any        // read even if its caller has left
	reply   chan reply // holds one, so that a caller who has left holds up nobody
}

// spareEntries has the same purpose as spareAdditions.
var spareEntries = sync.Pool{New: func() any { return &entry{reply: make(chan reply, 1)} }}

type reply struct {
	result     *Result // other entries may share it
	id         string  // the request's, if result lacks it
	askAgainAt time.Time
	err        error
	// alone, if set, has the caller make a call of its own, and is to be called after it.
	alone func()
}

func newBatcher(c *Client, route *wire.Route, list string) *batcher {
	b := &batcher{client: c, route: route, list: list, smallest: 2, full: make(chan struct{}, 1)}
	// The callers' goroutines are the bound on how many wait.
	b.waiting = batch.New(batch.Limits{Size: batchEntries, Waiting: math.MaxInt, InFlight: 1, Timeout: batchPatience}, b.start)
	return b
}

// fetch is the function fetch for a call that may share a batch. describe gives its entry.
func (b *batcher) fetch(ctx context.Context, call *call, describe func() any) (result Result, err error) {
	alone := b.client.alone
	err = b.client.retry(ctx, call, func() error {
		if alone == nil || !alone(ctx) {
			got := b.join(ctx, describe())
			if got.alone == nil {
				if got.err == nil {
					result, call.askAgainAt = *got.result, got.askAgainAt
					result.ID = cmp.Or(got.id, result.ID)
				}
				return got.err
			}
			defer got.alone()
		}
		var own Result // apart from result, which then stays off the heap
		err := b.client.attempt(ctx, call, decodeInto(&own))
		result = own
		return err
	})
	return result, err
}

func (b *batcher) join(ctx context.Context, content any) reply {
	e := spareEntries.Get().(*entry)
	e.ctx, e.content = ctx, content
	if b.waiting.Start(e); b.count.Add(1) == batchEntries {
		select {
		case b.full <- struct{}{}:
		default:
		}
	}
	select {
	case got := <-e.reply:
		e.ctx, e.content = nil, nil
		spareEntries.Put(e)
		return got
	case <-ctx.Done():
		return reply{err: ctx.Err()}
	}
}

// start sends a batch off, and returns when the next may follow. A full one need not wait.
func (b *batcher) start(patience context.Context, entries []*entry) ([]struct{}, error) {
	b.count.Add(-int64(len(entries)))
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.ctx.Err() != nil })
	previous, done := context.WithCancel(patience)
	defer done()
	if len(entries) < b.smallest {
		tellAll(entries, reply{alone: done})
	} else {
		go func() {
			defer done()
			b.send(entries)
		}()
	}
	for len(entries) > 0 && previous.Err() == nil && b.count.Load() < batchEntries {
		select {
		case <-previous.Done():
		case <-b.full:
		}
	}
	return nil, nil
}

// send makes the call, and sees that every entry gets a reply.
func (b *batcher) send(entries []*entry) {
	body, entries := b.encode(entries)
	if len(entries) == 0 {
		return
	}
	call, asked := to(b.route).waiting(longPoll), time.Now()
	call.stream = bytes.NewReader(body)
	call.header = http.Header{"Content-Type": {"application/json"}, "Accept": {wire.JSONLines}}
	// The call belongs to no one caller, so it has nobody's deadline or values.
	err := b.client.attempt(context.Background(), call, func(body io.Reader) error { return readLines(body, asked, entries) })
	switch problem, answered := errors.AsType[*Problem](err); {
	case err == nil:
		tellAll(entries, reply{err: fmt.Errorf("the answer to %s left a request out", b.route.Path)})
	case answered && problem.Status/100 == 4 && problem.Status != http.StatusTooManyRequests:
		// The server has no such route, or a proxy objects to the batch or to some entry.
		tellAll(entries, reply{alone: func() {}})
	default:
		tellAll(entries, reply{err: err})
	}
}

// encode returns a batch's body and the entries that are in it. One that is too large, or
// cannot be written, is told to go alone, and gets its error there.
func (b *batcher) encode(entries []*entry) (body []byte, written []*entry) {
	const usualEntryBytes = 160
	text := bytes.NewBufferString(`{"` + b.list + `":[`)
	text.Grow(usualEntryBytes * len(entries))
	for _, e := range entries {
		if start := text.Len(); json.MarshalWrite(text, e.content) != nil || text.Len()-start > maxEntryBytes {
			text.Truncate(start)
			e.reply <- reply{alone: func() {}}
		} else {
			text.WriteByte(',')
			written = append(written, e)
		}
	}
	return append(text.Bytes()[:text.Len()-1], "]}"...), written
}

// readLines replies to entries as their results arrive, and sets those to nil.
func readLines(body io.Reader, asked time.Time, entries []*entry) error {
	for lines := jsontext.NewDecoder(body); ; {
		var line wire.BatchAnswer[Result, Problem]
		if err := json.UnmarshalDecode(lines, &line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for n := range max(len(line.Indexes), len(line.Results)) {
			i, got := n, wire.BatchResult[Result, Problem]{}
			if n < len(line.Indexes) {
				i = line.Indexes[n]
			}
			if n < len(line.Results) || len(line.Results) == 1 {
				got = line.Results[min(n, len(line.Results)-1)]
			}
			if i < 0 || i >= len(entries) || entries[i] == nil || (got.Request == nil) == (got.Problem == nil) {
				return errors.New("a result fits no request")
			}
			retryAfter := time.Duration(got.RetryAfter) * time.Second
			r := reply{result: got.Request, askAgainAt: nextPoll(asked, retryAfter)}
			if n < len(line.IDs) {
				r.id = line.IDs[n]
			}
			if got.Problem != nil {
				problem := *got.Problem
				problem.Status, problem.RetryAfter, r.err = got.StatusCode, retryAfter, &problem
			}
			entries[i].reply <- r
			entries[i] = nil
		}
	}
}

func tellAll(entries []*entry, r reply) {
	for _, e := range entries {
		if e != nil {
			e.reply <- r
		}
	}
}
