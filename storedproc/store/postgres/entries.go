package postgres

import (
	"context"

	"cartq/storedproc/rules"
	"cartq/storedproc/store/sqlstore"
)

var entries = sqlstore.NewTable("cartq_entries", "draw_id, number", "user_id, record")

func (session) MatchEntrants(_ context.Context, userIDs []string) (string, []any, error) {
	return "user_id = ANY($1)", []any{userIDs}, nil
}

func (session) RowColumn() string { return "1" }

func (tx *transaction) SaveEntries(changed, deleted []*rules.Entry) error {
	tx.queueRows("DELETE FROM cartq_entries WHERE (draw_id, number) IN (SELECT * FROM ", ")", len(deleted),
		func(values []any, i int) []any { return append(values, deleted[i].DrawID, deleted[i].Number) })
	row, err := sqlstore.EntryRow(changed)
	if err != nil {
		return err
	}
	return tx.Put(entries, len(changed), row)
}
