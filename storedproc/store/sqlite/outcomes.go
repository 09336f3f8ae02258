package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cartq/pkg/cart"
	"cartq/pkg/schema"
	"cartq/storedproc/store"
)

// A row of cartq_outcomes holds several outcomes, as SQLite's cost is mostly by the row
// and the column. Its request_ids and its outcomes each have a line for every one. An
// outcome's fields have tabs between them, which no name can contain.

// outcomesPerRow keeps what a lookup reads to a few pages.
const outcomesPerRow = 64

// trimmedOutcomeRows is few, as each may have several pages to free.
const trimmedOutcomeRows = 250

// outcomeNumbers and outcomeTexts count a line's fields, in that order.
const outcomeNumbers, outcomeTexts = 6, 6

func appendOutcome(line []byte, item *cart.StatusItem) []byte {
	var mayReturn int64
	if item.Outcome.MayReturn {
		mayReturn = 1
	}
	accepted := store.Micros(item.AcceptedAt)
	for _, number := range [outcomeNumbers]int64{item.Nonce, item.Fingerprint, accepted, store.Micros(item.Deadline) - accepted, item.LineRevision, mayReturn} {
		line = append(strconv.AppendInt(line, number, 10), '\t')
	}
	for _, text := range [outcomeTexts]string{item.UserID, item.Source, string(item.Lane), string(item.Outcome.Reason), item.Outcome.SKU, item.Outcome.DrawID} {
		line = append(append(line, text...), '\t')
	}
	return line[:len(line)-1]
}

func parseOutcome(id, line string) (item cart.StatusItem, err error) {
	fields := strings.Split(line, "\t")
	if len(fields) != outcomeNumbers+outcomeTexts {
		err = errors.New("it lacks some fields")
	}
	var n [outcomeNumbers]int64
	for i := 0; i < len(n) && err == nil; i++ {
		n[i], err = strconv.ParseInt(fields[i], 10, 64)
	}
	if err != nil {
		return item, fmt.Errorf("the outcome of request %q %w: %w", id, store.ErrUnreadable, err)
	}
	text := fields[outcomeNumbers:]
	return cart.Acceptance{
		ID: id, Nonce: n[0], Fingerprint: n[1], AcceptedAt: store.FromMicros(n[2]), Deadline: store.FromMicros(n[2] + n[3]), LineRevision: n[4],
		UserID: text[0], Source: text[1], Lane: cart.Lane(text[2]),
	}.Decided(cart.Outcome{MayReturn: n[5] == 1, Reason: cart.Reason(text[3]), SKU: text[4], DrawID: text[5]}), nil
}

func (tx transaction) saveOutcomes(decided []cart.StatusItem) error {
	const usualLineBytes, idBytes = 160, 33
	n := min(len(decided), outcomesPerRow)
	lines, ids := make([]byte, 0, n*usualLineBytes), make([]byte, 0, n*idBytes)
	for some := range slices.Chunk(decided, outcomesPerRow) {
		var latest int64 // the row is trimmed by it
		lines, ids = lines[:0], ids[:0]
		for i := range some {
			lines, ids = append(appendOutcome(lines, &some[i]), '\n'), append(append(ids, some[i].ID...), '\n')
			latest = max(latest, store.Micros(some[i].AcceptedAt))
		}
		keys := string(ids)
		err := tx.store.outcomes.Append(tx.writer, 1, func(int) string { return keys }, func(values []any, _ int) []any {
			return append(values, latest, keys, string(lines))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// readOutcomes returns the final status items that some request IDs have.
func (s *Store) readOutcomes(ctx context.Context, q schema.Querier, ids []string) (decided []cart.StatusItem, err error) {
	condition, args, err := s.outcomes.Match(ctx, q, ids)
	if condition == "" {
		return nil, err
	}
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	err = schema.Each(ctx, q, func(rows *sql.Rows) error {
		var keys, lines, line string
		if err := rows.Scan(&keys, &lines); err != nil {
			return err
		}
		for id := range strings.SplitSeq(keys, "\n") {
			if line, lines, _ = strings.Cut(lines, "\n"); id != "" && wanted[id] {
				item, err := parseOutcome(id, line)
				if err != nil {
					return err
				}
				decided = append(decided, item)
			}
		}
		return nil
	}, "SELECT request_ids, outcomes FROM cartq_outcomes WHERE "+condition, args...)
	return decided, err
}

// MayHaveDecided implements the embedded database's Outcomes.
func (s *Store) MayHaveDecided(id string) bool { return s.outcomes.MayHave(id) }

// StatusItems implements the embedded database's Outcomes.
func (s *Store) StatusItems(ctx context.Context, ids []string) ([]cart.StatusItem, error) {
	return s.readOutcomes(ctx, s.db.Lookups, ids)
}
