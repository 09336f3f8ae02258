package sqlite

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

func TestEachOutcomeOfARowIsFoundWholeAfterARestart(t *testing.T) {
	s := newShelf(t)
	var decided []cart.StatusItem
	for i := range 2*outcomesPerRow + 1 {
		request := carttest.Request(fmt.Sprint(`靴 "fan" `, i))
		request.Fingerprint, request.LineRevision = -int64(i), int64(i)
		decided = append(decided, request.Decided([]cart.Outcome{{}, {Reason: cart.DrawOnly, SKU: "A B", MayReturn: true, DrawID: "d"}}[i%2]))
	}
	s.commit(nil, &rules.Changes{Outcomes: decided})
	s.reopen()
	s.wantOutcomes(decided)
	if _, err := parseOutcome("id", "1\t2"); !errors.Is(err, store.ErrUnreadable) {
		t.Errorf("half a line gave %v", err)
	}
}

func TestTheOutcomesThatAReleaseStoredAreFoundWhole(t *testing.T) {
	for _, name := range []string{"sqlite-1", "sqlite-2"} {
		s := &shelf{T: t, dir: t.TempDir()}
		packed, err := os.ReadFile("../../inventory/testdata/released/" + name + ".db.gz")
		s.check(err)
		unpacked, err := gzip.NewReader(bytes.NewReader(packed))
		s.check(err)
		file, err := io.ReadAll(unpacked)
		s.check(err)
		s.check(os.WriteFile(filepath.Join(s.dir, "cartq.db"), file, 0o600))
		var released []cart.StatusItem
		s.check(embedded.Inspect(s.dir, func(db *sql.DB) error {
			return schema.Each(t.Context(), db, func(rows *sql.Rows) error {
				var a cart.Acceptance
				var outcome cart.Outcome
				var accepted, deadline int64
				err := rows.Scan(new(int64), &a.ID, &a.Nonce, &accepted, &outcome.Reason, &outcome.SKU, &outcome.MayReturn,
					&a.Fingerprint, &a.UserID, &a.Source, &a.Lane, &deadline, &a.LineRevision)
				a.AcceptedAt, a.Deadline = store.FromMicros(accepted), store.FromMicros(deadline)
				released = append(released, a.Decided(outcome))
				return err
			}, "SELECT * FROM cartq_outcomes")
		}))
		if len(released) == 0 {
			t.Fatalf("%s has no outcomes", name)
		}
		s.reopen()
		s.wantOutcomes(released)
		s.check(s.db.Close())
	}
}

func (s *shelf) wantOutcomes(decided []cart.StatusItem) {
	for _, want := range decided {
		if got, err := s.StatusItems(s.Context(), []string{want.ID}); err != nil || len(got) != 1 || got[0] != want {
			s.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	}
}
