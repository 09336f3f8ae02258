package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
)

// holders is the users who held some SKUs at about an event ID.
//
// Only a count that falls below the holds needs them, which is too rare to
// charge every add-to-cart for an index. So they are found by reading all carts,
// before any lock is taken, and the event log supplies those who came since.
type holders struct {
	users []string
	since int64
}

func (s *Store) findHolders(ctx context.Context, skus []string) (found holders, err error) {
	if len(skus) == 0 {
		return found, nil
	}
	if found.since, err = s.dialect.horizon(ctx); err != nil {
		return found, err
	}
	wanted := map[string]bool{}
	for _, sku := range skus {
		wanted[sku] = true
	}
	// The database skips empty carts and, for one SKU, all that do not name it.
	needle := []byte(`"sku":`)
	if len(skus) == 1 {
		if needle, err = json.Marshal(skus[0]); err != nil {
			return found, err
		}
	}
	err = s.inSnapshot(ctx, func(tx *sql.Tx) error {
		return visit(ctx, tx, scanCart, func(c *rules.Cart) {
			if slices.ContainsFunc(c.Lines, func(line rules.Line) bool { return wanted[line.SKU] }) {
				found.users = append(found.users, c.UserID)
			}
		}, selectCarts(s.dialect)+"WHERE "+s.dialect.position()+"(lines, $1) > 0", string(needle))
	})
	return found, err
}

// widen adds the holders to a scope whose transaction has locked out all others.
func (h holders) widen(ctx context.Context, d dialect, q schema.Querier, scope rules.Scope) (rules.Scope, error) {
	if len(scope.HoldersOf) == 0 {
		return scope, nil
	}
	condition, inArgs := d.in("sku", scope.HoldersOf)
	args := arguments(inArgs)
	query := "SELECT user_id FROM cartq_events WHERE " + condition + " AND id > " + args.add(h.since)
	recent, err := collect(ctx, q, scanText, query, args...)
	scope.Users = slices.Concat(scope.Users, h.users, recent)
	return scope, err
}
