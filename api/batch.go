package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/api/results"
	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

func (s *Server) postBatch(c echo.Context) error {
	var body struct {
		Requests web.Entries[wire.BatchEntry] `json:"requests"`
	}
	whole, keyErr := readIdempotency(c)
	limit, waitErr := web.Wait(c)
	if err := cmp.Or(keyErr, waitErr, web.DecodeBatch(c, &body, "requests", &body.Requests)); err != nil {
		return err
	}
	now, all, items := time.Now(), make([]*results.Result, len(body.Requests)), 0
	// The lanes go apart, so that a hot shard that takes no more holds up no other product.
	lanes := map[bool]*part{false: {}, true: {}}
	for i, entry := range body.Requests {
		a := attemptOf(entry, i, whole)
		a.HasNeighbours = len(body.Requests) > 1
		all[i], items = &a.Result, items+len(a.Items)+len(a.Replaces)
		lane := lanes[s.policy.Products.HotSKU(now, a.Items) != ""]
		if lane.indexes = append(lane.indexes, i); a.Err == nil {
			lane.attempts = append(lane.attempts, a)
		}
	}
	if items > wire.MaxBatchItems {
		return cart.Invalid("requests have %d items in all; the limit is %d", items, wire.MaxBatchItems)
	}
	answer := s.newBatchAnswer(c, all, true)
	submit := func(lane *part) {
		s.submit(c.Request().Context(), lane.attempts, limit, answer.progress(&lane.indexes))
		answer.add(lane.indexes)
	}
	var hot sync.WaitGroup
	if len(lanes[true].indexes) > 0 {
		hot.Go(func() { submit(lanes[true]) })
	}
	submit(lanes[false])
	hot.Wait()
	err := answer.finish()
	for _, a := range slices.Concat(lanes[false].attempts, lanes[true].attempts) {
		a.recycle()
	}
	return err
}

// part is the entries of a batch that are headed for one lane.
type part struct {
	indexes  []int      // of those that are not answered yet
	attempts []*attempt // the well-formed ones
}

// attemptOf makes the attempt for an entry of a batch. That of a faulty entry has only an error.
func attemptOf(entry web.Entry[wire.BatchEntry], index int, whole idempotency) *attempt {
	// A header loses the blanks around it, and a key must be the same key on either route.
	own := idempotency{strings.Trim(entry.Value.IdempotencyKey, " \t"), entry.Value.IdempotencyRetry || whole.retry}
	keyErr := cart.CheckText("idempotency_key", own.key, cart.MaxKeyBytes)
	if own.key == "" && whole.key != "" {
		own.key = whole.key + "\n" + strconv.Itoa(index) // no key that is given has a line break
	}
	a, err := basketAttempt(entry.Value.Basket, own)
	if err = cmp.Or(entry.Err, keyErr, err); err != nil {
		return &attempt{Result: results.Result{Err: err}}
	}
	return a
}

func (s *Server) postStatuses(c echo.Context) error {
	var body struct {
		IDs web.Entries[string] `json:"ids"`
	}
	limit, waitErr := web.Wait(c)
	if err := cmp.Or(waitErr, web.DecodeBatch(c, &body, "ids", &body.IDs)); err != nil {
		return err
	}
	all, indexes := make([]*results.Result, len(body.IDs)), make([]int, len(body.IDs))
	for i, id := range body.IDs {
		if all[i], indexes[i] = (&results.Result{ID: id.Value}), i; id.Err != nil {
			all[i].Err = cart.Invalid("ids[%d] must be a string with a request's id", i)
		}
	}
	answer := s.newBatchAnswer(c, all, false)
	s.lookUp(c.Request().Context(), all, limit, answer.progress(&indexes))
	answer.add(indexes)
	return answer.finish()
}
