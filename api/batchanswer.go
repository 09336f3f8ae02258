package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"cartq/api/results"
	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

type (
	batchView       = wire.BatchAnswer[requestView, web.ProblemDocument]
	batchResultView = wire.BatchResult[requestView, web.ProblemDocument]
)

// batchAnswer answers a batch with one document or, for a client that asks, with a
// line whenever some results are final. A slow request then delays no other.
type batchAnswer struct {
	server    *Server
	c         echo.Context
	results   []*results.Result
	submitted bool // the client has just sent the requests, and so knows their users
	inLines   bool

	mu     sync.Mutex // guards the response and the fields below
	sent   int
	logged bool
	err    error
}

func (s *Server) newBatchAnswer(c echo.Context, all []*results.Result, submitted bool) *batchAnswer {
	inLines := strings.Contains(c.Request().Header.Get(echo.HeaderAccept), wire.JSONLines)
	return &batchAnswer{server: s, c: c, results: all, submitted: submitted, inLines: inLines}
}

// progress returns the function that sends those of some results that are settled, and
// takes them off the list. It is nil if the answer is one document.
func (b *batchAnswer) progress(indexes *[]int) func() {
	if !b.inLines {
		return nil
	}
	return func() {
		var settled []int
		open := (*indexes)[:0]
		for _, i := range *indexes {
			if b.results[i].IsOpen() {
				open = append(open, i)
			} else {
				settled = append(settled, i)
			}
		}
		*indexes = open
		b.add(settled)
	}
}

// add says that some results will change no more in this call.
func (b *batchAnswer) add(indexes []int) {
	if !b.inLines || len(indexes) == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent += len(indexes)
	b.err = cmp.Or(b.err, web.JSONLines(b.c, b.lines(indexes), b.sent < len(b.results)))
}

// lines gives one line to the entries that ended alike. In a sale nearly all do,
// and both ends are then spared most of the JSON.
func (b *batchAnswer) lines(indexes []int) (lines []batchView) {
	var others batchView
	var alike []*cart.StatusItem // the first of each line
	for _, i := range indexes {
		result, item := b.results[i], &b.results[i].Item
		if !b.submitted || result.Err != nil || !item.Status.Final() {
			others.Indexes, others.Results = append(others.Indexes, i), append(others.Results, b.view(result))
			continue
		}
		n := slices.IndexFunc(alike, func(other *cart.StatusItem) bool { return endedAlike(item, other) })
		if n < 0 {
			shared := b.view(result)
			shared.Request.ID, shared.Request.UserID, shared.Request.Source = "", "", ""
			n, alike, lines = len(lines), append(alike, item), append(lines, batchView{Results: []batchResultView{shared}})
		}
		if lines[n].Indexes = append(lines[n].Indexes, i); item.ID != "" {
			lines[n].IDs = append(lines[n].IDs, item.ID)
		}
	}
	if others.Indexes != nil {
		lines = append(lines, others)
	}
	return lines
}

// endedAlike reports whether clients see two status items differ only in ID, user and source.
func endedAlike(a, b *cart.StatusItem) bool {
	return a.Status == b.Status && a.Outcome == b.Outcome && a.Lane == b.Lane && a.AcceptedAt.Equal(b.AcceptedAt) && a.TimedOutAt.Equal(b.TimedOutAt)
}

func (b *batchAnswer) finish() error {
	if b.inLines {
		return b.err
	}
	whole := batchView{Results: make([]batchResultView, len(b.results))}
	for i, result := range b.results {
		whole.Results[i] = b.view(result)
	}
	return web.JSON(b.c, http.StatusOK, whole)
}

func (b *batchAnswer) view(result *results.Result) batchResultView {
	if result.Err == nil {
		view, retryAfter := b.server.statusView(&result.Item)
		if retryAfter > 0 && b.submitted {
			return batchResultView{StatusCode: http.StatusAccepted, Request: view, RetryAfter: retryAfter}
		}
		return batchResultView{StatusCode: http.StatusOK, Request: view, RetryAfter: retryAfter}
	}
	problem := web.AsProblem(result.Err)
	// One fault usually fails many entries, so the first stands for them in the log.
	b.logged = b.logged || web.LogFailure(b.server.cfg.Cluster.Log, b.c, result.Err)
	view := batchResultView{StatusCode: problem.Status, Problem: web.DocumentOf(problem)}
	if problem.RetryAfter > 0 {
		view.RetryAfter = web.RetrySeconds(problem.RetryAfter)
	}
	return view
}
