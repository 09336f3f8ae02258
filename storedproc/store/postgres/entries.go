package postgres

import (
	"cartq/storedproc/rules"
	"cartq/storedproc/store/sqlstore"
)

var entries = sqlstore.NewTable("cartq_entries", "draw_id, number", "user_id, record")

func (session) MatchEntrants(userIDs []string) (string, []any) {
	return "user_id = ANY($1)", []any{userIDs}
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
