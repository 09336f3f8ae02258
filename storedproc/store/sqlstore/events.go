package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/go-json-experiment/json"

	"cartq/pkg/schema"
	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// EventColumns are those of cartq_events after the ID, in the order of EventRow.
const EventColumns = "at, type, sku, user_id, order_id, request_id, quantity, delta, reason, changes, draw_id"

// EventRow gives the values of EventColumns.
func EventRow(events []rules.Event) Row {
	return func(values []any, i int) []any {
		e := &events[i]
		var changes []byte
		if e.Changes != nil {
			changes, _ = json.Marshal(e.Changes) // its text was checked as it came in
		}
		return append(values, store.Micros(e.At), e.Type, e.SKU, e.UserID, e.OrderID, e.RequestID, e.Quantity, e.Delta, e.Reason, string(changes), e.DrawID)
	}
}

// ReadEvents lists the events that both a filter and a condition pick.
func ReadEvents(ctx context.Context, q schema.Querier, filter rules.EventFilter, where string, whereArgs ...any) (events []rules.Event, err error) {
	parts, err := likelyParts(ctx, q, filter)
	for ; len(parts) > 0 && len(events) < filter.Limit && err == nil; parts = parts[1:] {
		var found []rules.Event
		parts[0].Limit -= len(events)
		found, err = readEvents(ctx, q, parts[0], where, whereArgs)
		events = append(events, found...)
	}
	return events, err
}

func readEvents(ctx context.Context, q schema.Querier, filter rules.EventFilter, where string, args arguments) (events []rules.Event, err error) {
	where += " AND id > " + args.add(filter.After) + " AND id <= " + args.add(filter.Through)
	for _, match := range [][2]string{{"user_id", filter.UserID}, {"sku", filter.SKU}, {"order_id", filter.OrderID}} {
		if column, value := match[0], match[1]; value != "" {
			where += " AND " + column + " = " + args.add(value)
		}
	}
	if slices.Equal(filter.Types, []rules.EventType{rules.PaymentRefused}) {
		where += " AND type = 'payment_refused'" // spelled out, for its partial index
	} else if len(filter.Types) > 0 {
		where += " AND type = ANY(" + args.add(filter.Types) + ")"
	}
	order := " ORDER BY id"
	if filter.NewestFirst {
		order += " DESC"
	}
	query := "SELECT id, " + EventColumns + " FROM cartq_events WHERE " + where + order + " LIMIT " + args.add(filter.Limit)
	err = schema.Each(ctx, q, func(rows *sql.Rows) error {
		var e rules.Event
		var at int64
		var changes []byte
		err := rows.Scan(&e.ID, &at, &e.Type, &e.SKU, &e.UserID, &e.OrderID, &e.RequestID, &e.Quantity, &e.Delta, &e.Reason, &changes, &e.DrawID)
		if err == nil && len(changes) > 0 {
			err = json.Unmarshal(changes, &e.Changes)
		}
		e.At = store.FromMicros(at)
		events = append(events, e)
		return err
	}, query, args...)
	return events, err
}

// EventsTrimmed implements store.EventLog.
func (s *Shared) EventsTrimmed(ctx context.Context) (int64, error) {
	return schema.Value[int64](ctx, s.Pool, "SELECT through FROM cartq_events_trimmed")
}
