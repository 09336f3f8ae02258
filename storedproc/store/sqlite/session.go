package sqlite

import (
	"context"
	"database/sql"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
	"cartq/storedproc/store/sqlstore"
)

// session is a sqlstore.Session on the pool, a snapshot or the writer.
type session struct {
	schema.Querier
	store *Store
}

const selectCarts = "SELECT id, user_id, record FROM cartq_carts "

func (s session) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	query, args = translate(query, args)
	return s.Querier.QueryContext(ctx, query, args...)
}

// translate rewrites the two phrases of package sqlstore that SQLite lacks.
func translate(query string, args []any) (string, []any) {
	args = slices.Clone(args)
	for i, arg := range args {
		list := reflect.ValueOf(arg)
		if _, isBytes := arg.([]byte); isBytes || list.Kind() != reflect.Slice {
			continue
		}
		parameter := "$" + strconv.Itoa(i+1)
		test := "= " + parameter
		if list.Len() == 1 { // a hot product: json_each would cost a temporary table
			args[i] = list.Index(0).Interface()
		} else {
			// The values are numbers or checked text, which always encode.
			args[i], _ = store.Encode(&arg)
			test = "IN (SELECT value FROM json_each(" + parameter + "))"
		}
		query = strings.ReplaceAll(query, "= ANY("+parameter+")", test)
	}
	return strings.TrimSuffix(query, sqlstore.LockRows), args
}

func (s session) CartsAndOutcomes(ctx context.Context, scope rules.Scope, state *rules.State) error {
	ids := make([]string, len(scope.Requests))
	for i := range scope.Requests {
		ids[i] = scope.Requests[i].ID
	}
	decided, err := s.store.readOutcomes(ctx, s, ids)
	for _, item := range decided {
		state.Outcomes[rules.RequestKey{ID: item.ID, Nonce: item.Nonce}] = item.Outcome
	}
	if err != nil {
		return err
	}
	condition, args, err := s.store.carts.Match(ctx, s, scope.Users)
	if condition == "" {
		return err
	}
	return sqlstore.ReadCarts(ctx, s, sqlstore.Strictly(func(c *rules.Cart) { state.Carts[c.UserID] = c }), selectCarts+"WHERE "+condition, args...)
}

func (s session) Call(ctx context.Context, id string) (*rules.Call, error) {
	condition, args, err := s.store.calls.Match(ctx, s, []string{id})
	if condition == "" {
		return nil, err
	}
	return sqlstore.ReadCall(ctx, s, id, condition+" AND call_id = $2", append(args, id)...)
}

func (s session) LatestProducts(ctx context.Context) (func(sku, record string) string, error) {
	if snapshot, ok := s.Querier.(*sql.Tx); ok {
		// The journal's memory has moved on from a snapshot's moment.
		entries, err := readJournal(ctx, snapshot)
		return func(sku, record string) string { return latest(sku, record, entries) }, err
	}
	if _, ok := s.Querier.(*sql.DB); ok {
		return s.store.journal.forReader(), nil
	}
	return s.store.journal.forWriter, nil
}
