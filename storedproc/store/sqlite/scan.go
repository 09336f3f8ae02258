package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"cartq/pkg/schema"
	embedded "cartq/pkg/sqlite"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

// A query stops at the first damaged page. The scans in this file go on past it, so
// that they lose only the rows that are on it.

// dueCandidates is how many due rows are tried one by one, once a query has met damage.
const dueCandidates = 8192

// IsDamage implements store.Store.
func (*Store) IsDamage(err error) bool {
	return errors.Is(err, store.ErrUnreadable) || embedded.IsDamage(err)
}

// Holders implements store.Lists.
func (s *Store) Holders(ctx context.Context, skus []string, use func(*rules.Cart)) error {
	text, err := store.HolderText(skus)
	if err != nil {
		return err
	}
	wanted := []byte(text)
	return embedded.ScanPastDamage(ctx, s.db.Reader, selectCarts, 0, math.MaxInt64/4, func(rows *sql.Rows) (id int64, err error) {
		var userID, record sql.RawBytes
		if err = rows.Scan(&id, &userID, &record); err == nil && bytes.Contains(record, wanted) {
			if c, err := store.DecodeCart(string(userID), string(record)); err == nil {
				use(c)
			}
		}
		return id, err
	})
}

// DueCarts implements store.Upkeep.
func (s *Store) DueCarts(ctx context.Context, after, now time.Time) ([]store.Due, error) {
	return s.due(ctx, sqlstore.DueCarts, after, now)
}

// DueOrders implements store.Upkeep.
func (s *Store) DueOrders(ctx context.Context, after, now time.Time) ([]store.Due, error) {
	return s.due(ctx, sqlstore.DueOrders, after, now)
}

func (s *Store) due(ctx context.Context, list sqlstore.DueList, after, now time.Time) ([]store.Due, error) {
	due, damage := list.Read(ctx, s.db.Lookups, after, now)
	if !embedded.IsDamage(damage) {
		return due, damage
	}
	// The index alone answers this, so it does not meet the page.
	rowIDs, err := schema.Values[int64](ctx, s.Pool, "SELECT rowid FROM "+list.Table+" WHERE "+list.Due+" LIMIT $3",
		store.Micros(after), store.Micros(now), dueCandidates)
	page := list.NewPage()
	for i := 0; i < len(rowIDs) && len(page.Due) < list.Limit && (err == nil || embedded.IsDamage(err)); i++ {
		if err = schema.Each(ctx, s.db.Lookups, page.Scan, "SELECT "+list.Columns+" FROM "+list.Table+" WHERE rowid = $1", rowIDs[i]); err != nil {
			damage = fmt.Errorf("row %d of %s: %w", rowIDs[i], list.Table, err)
		}
	}
	return page.Due, damage
}

// Audit implements store.Lists.
func (s *Store) Audit(ctx context.Context) (rules.AuditReport, error) {
	return runAudit(ctx, s.db.Reader, true)
}

// AuditFile audits a database that is not open as a Store. If it holds no inventory of
// this release's version, as before an upgrade, only its pages are checked.
func AuditFile(ctx context.Context, db *sql.DB) (rules.AuditReport, error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return rules.AuditReport{}, err
	}
	return runAudit(ctx, db, strings.HasPrefix(files[len(files)-1].Name(), fmt.Sprintf("%04d_", version(ctx, db))))
}

func runAudit(ctx context.Context, db *sql.DB, withInventory bool) (rules.AuditReport, error) {
	audit := rules.NewAudit()
	snapshot, err := db.BeginTx(ctx, nil)
	if err != nil {
		return audit.Report(), err
	}
	// If this fails the pool drops the connection, which ends the transaction too.
	defer func() { _ = snapshot.Rollback() }()
	if err = embedded.CheckPages(ctx, snapshot, audit.Damage); err == nil && withInventory {
		err = sqlstore.Audit(ctx, session{Querier: snapshot}, audit)
	}
	if embedded.IsDamage(err) {
		return audit.Abandon(err), nil
	}
	return audit.Report(), err
}
