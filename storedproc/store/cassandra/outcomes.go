package cassandra

import (
	"strconv"
	"strings"

	"cartq/pkg/cart"
	"cartq/storedproc/store"
)

// The outcomes of the requests of one millisecond share a row, as a node's cost is mostly
// by the row. Each is a line: its key, and then its JSON.

// outcomeRow puts a second's rows in one partition, so that a batch of them is one write.
func outcomeRow(request *cart.Acceptance) row {
	return row{outcomes, stamp(request.AcceptedAt.Unix()), stamp(request.AcceptedAt.UnixMilli())}
}

// outcomeKey starts with the line break, which no ID or JSON has.
func outcomeKey(request *cart.Acceptance) string {
	return "\n" + request.ID + "/" + strconv.FormatInt(request.Nonce, 16) + " "
}

// mayHaveOutcome spares a read for a request that is newer than all that were decided, as most are.
func (t *tx) mayHaveOutcome(request *cart.Acceptance) bool {
	return request.AcceptedAt.UnixMilli() <= t.marks.NewestOutcome
}

// outcome returns nil for a request that has not been decided.
func (t *tx) outcome(request *cart.Acceptance) *cart.Outcome {
	if !t.mayHaveOutcome(request) {
		return nil
	}
	_, rest, _ := strings.Cut(t.get(outcomeRow(request)), outcomeKey(request))
	stored, _, _ := strings.Cut(rest, "\n")
	decoder := func(id, stored string) (*cart.Outcome, error) {
		return store.Decode[cart.Outcome]("the outcome of request", id, stored)
	}
	return decode(t, decoder, request.ID, stored)
}

func (t *tx) saveOutcomes(decided []cart.StatusItem) {
	lines, newest := map[row][]string{}, t.marks.NewestOutcome
	for i := range decided {
		request := &decided[i].Acceptance
		r := outcomeRow(request)
		if lines[r] == nil && t.mayHaveOutcome(request) {
			lines[r] = []string{t.get(r)}
		}
		lines[r] = append(lines[r], outcomeKey(request), t.must(store.Encode(&decided[i].Outcome)))
		newest = max(newest, request.AcceptedAt.UnixMilli())
	}
	for r, each := range lines {
		t.put(r, strings.Join(each, ""))
	}
	t.marks.NewestOutcome = newest
}
