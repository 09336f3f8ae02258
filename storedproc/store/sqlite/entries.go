package sqlite

import (
	"context"
	"slices"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

func (s session) MatchEntrants(ctx context.Context, userIDs []string) (string, []any, error) {
	return s.store.entries.Match(ctx, s, userIDs)
}

func (session) RowColumn() string { return "id" }

// SaveEntries gives a new row to an entry whose key has changed, as only a new row's key is indexed.
func (tx transaction) SaveEntries(changed, deleted []*rules.Entry) error {
	var appended []*rules.Entry
	deleted = slices.Clone(deleted)
	for _, e := range changed {
		if e.Row != 0 && e.Key() == e.StoredKey {
			record, err := store.Encode(e)
			if err == nil {
				err = tx.writer.Exec("UPDATE cartq_entries SET record = ? WHERE id = ?", record, e.Row)
			}
			if err != nil {
				return err
			}
		} else if appended = append(appended, e); e.Row != 0 {
			deleted = append(deleted, e)
		}
	}
	for _, e := range deleted {
		if err := tx.store.entries.Delete(tx.writer, e.StoredKey, e.Row); err != nil {
			return err
		}
	}
	row, err := sqlstore.EntryRow(appended)
	if err != nil {
		return err
	}
	return tx.store.entries.Append(tx.writer, len(appended), func(i int) string { return appended[i].Key() }, row)
}
