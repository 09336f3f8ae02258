package api

import (
	"cmp"
	"net/http"
	"strings"
	"sync"

	"github.com/labstack/echo/v4"

	"cartq/api/results"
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
	server      *Server
	c           echo.Context
	results     []*results.Result
	pendingCode int // the status_code of a request that is not final
	inLines     bool

	mu     sync.Mutex // guards the response and the fields below
	sent   int
	logged bool
	err    error
}

func (s *Server) newBatchAnswer(c echo.Context, all []*results.Result, pendingCode int) *batchAnswer {
	inLines := strings.Contains(c.Request().Header.Get(echo.HeaderAccept), wire.JSONLines)
	return &batchAnswer{server: s, c: c, results: all, pendingCode: pendingCode, inLines: inLines}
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
	line := batchView{Indexes: indexes, Results: make([]batchResultView, len(indexes))}
	for n, i := range indexes {
		line.Results[n] = b.view(b.results[i])
	}
	b.sent += len(indexes)
	b.err = cmp.Or(b.err, web.JSONLine(b.c, line, b.sent < len(b.results)))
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
		if retryAfter > 0 {
			return batchResultView{StatusCode: b.pendingCode, Request: view, RetryAfter: retryAfter}
		}
		return batchResultView{StatusCode: http.StatusOK, Request: view}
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
