package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

var (
	draws     = NewTable("cartq_draws", "id", "record")
	drawPages = NewTable("cartq_draw_pages", "draw_id, page", "record")
)

// Draws implements store.Lists.
func (s *Shared) Draws(ctx context.Context, after string, limit int) (found []*rules.Draw, err error) {
	err = readDraws(ctx, s.Pool, appendTo(&found), "WHERE id > $1 ORDER BY id LIMIT $2", after, limit)
	return found, err
}

// Entries implements store.Lists.
func (s *Shared) Entries(ctx context.Context, drawID string, after, through int64) (found []*rules.Entry, err error) {
	err = readEntries(ctx, s.Pool, func(e *rules.Entry) { found = append(found, e) },
		"draw_id = $1 AND number > $2 AND number <= $3 ORDER BY number", drawID, after, through)
	return found, err
}

func readDraws(ctx context.Context, q schema.Querier, sink Sink[rules.Draw], clauses string, args ...any) error {
	decode := func(id, stored string) (*rules.Draw, error) { return store.Decode[rules.Draw]("the draw", id, stored) }
	return readRecords(ctx, q, decode, sink, "SELECT id, record FROM cartq_draws "+clauses, args...)
}

// readEntries reads the entries that a condition picks.
func readEntries(ctx context.Context, q Session, use func(*rules.Entry), condition string, args ...any) error {
	return schema.Each(ctx, q, func(rows *sql.Rows) error {
		var row int64
		var stored string
		if err := rows.Scan(&row, &stored); err != nil {
			return err
		}
		e, err := store.Decode[rules.Entry]("an entry", "in cartq_entries", stored)
		if err == nil {
			e.Row, e.StoredKey = row, e.Key()
			use(e)
		}
		return err
	}, "SELECT "+q.RowColumn()+", record FROM cartq_entries WHERE "+condition, args...)
}

// draw locks the draw, which guards its entries and pages.
func (l loader) draw(ctx context.Context, whole rules.Scope, state *rules.State) (err error) {
	scope := whole.Draw
	if scope.ID != "" {
		err = readDraws(ctx, l.session, Strictly(func(d *rules.Draw) { state.Draw = d }), "WHERE id = $1"+l.lock, scope.ID)
	}
	if err == nil && len(scope.Entrants) > 0 {
		err = l.entriesOf(ctx, scope, state)
	}
	if err == nil && len(scope.Numbers) > 0 {
		err = readEntries(ctx, l.session, state.AddEntry, "draw_id = $1 AND number = ANY($2)", scope.ID, scope.Numbers)
	}
	if err != nil || state.Draw == nil {
		return err
	}
	pages := state.WantedPages()
	if len(pages) == 0 {
		return nil
	}
	decode := func(id, stored string) (*rules.Page, error) {
		return store.Decode[rules.Page]("a page of draw", id, stored)
	}
	return readRecords(ctx, l.session, decode, Strictly(state.AddPage),
		"SELECT draw_id, record FROM cartq_draw_pages WHERE draw_id = $1 AND page = ANY($2)", scope.ID, pages)
}

func (l loader) entriesOf(ctx context.Context, scope rules.DrawScope, state *rules.State) error {
	condition, args, err := l.session.MatchEntrants(ctx, scope.Entrants)
	if condition == "" {
		return err
	}
	// No index can serve the test of the draw, so the one on users is always taken.
	numbered := arguments(args)
	id := numbered.add(scope.ID)
	return readEntries(ctx, l.session, state.AddEntry, condition+" AND ("+id+" = '' OR draw_id = "+id+")", numbered...)
}

func saveDraw(tx Tx, changes *rules.Changes) error {
	d := changes.Draw
	if d == nil {
		return nil
	}
	record, drawErr := store.Encode(d)
	pages, pagesErr := EncodeAll(changes.Pages, store.Encode)
	err := errors.Join(drawErr, pagesErr, tx.SaveEntries(changes.Entries, changes.DeletedEntries))
	if err == nil && len(changes.DeletedPages) > 0 {
		err = tx.Exec("DELETE FROM cartq_draw_pages WHERE draw_id = $1 AND page = ANY($2)", d.ID, changes.DeletedPages)
	}
	if err == nil {
		err = tx.Put(drawPages, len(pages), func(values []any, i int) []any { return append(values, d.ID, int64(changes.Pages[i].Index), pages[i]) })
	}
	switch {
	case err != nil:
		return err
	case changes.DeletesDraw:
		return tx.Exec("DELETE FROM cartq_draws WHERE id = $1", d.ID)
	}
	return tx.Put(draws, 1, func(values []any, _ int) []any { return append(values, d.ID, record) })
}

// EntryRow gives an entry's draw_id, number, user_id and record.
func EntryRow(entries []*rules.Entry) (Row, error) {
	records, err := EncodeAll(entries, store.Encode)
	return func(values []any, i int) []any {
		return append(values, entries[i].DrawID, entries[i].Number, entries[i].Key(), records[i])
	}, err
}
