package sqlstore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cartq/storedproc/rules"
	"cartq/storedproc/store"
)

// Table describes a table to Tx.Put.
type Table struct {
	// Into is the table's name and its columns, as an INSERT names them.
	Into string
	// OnConflict is what the INSERT does about a key that is there.
	OnConflict string
}

// Row appends the values of the ith row: each an int64, a string or a bool.
type Row = func(values []any, i int) []any

// NewTable describes a table whose rows are replaced whole. The columns are given
// as lists with commas.
func NewTable(name, keyColumns, otherColumns string) *Table {
	replacements := "excluded." + strings.ReplaceAll(otherColumns, ", ", ", excluded.")
	return &Table{
		Into:       name + " (" + keyColumns + ", " + otherColumns + ")",
		OnConflict: " ON CONFLICT (" + keyColumns + ") DO UPDATE SET (" + otherColumns + ") = (SELECT " + replacements + ")",
	}
}

var (
	orders    = NewTable("cartq_orders", "id", "user_id, status, reference, pay_by, created_at, updated_at, record")
	tasks     = NewTable("cartq_tasks", "kind, subject", "due_at, detail")
	purchases = &Table{
		Into:       "cartq_purchases (user_id, sku, quantity)",
		OnConflict: " ON CONFLICT (user_id, sku) DO UPDATE SET quantity = cartq_purchases.quantity + excluded.quantity",
	}
)

// Save writes a rule's changes.
func Save(ctx context.Context, tx Tx, changes *rules.Changes) error {
	for _, save := range []func(Tx, *rules.Changes) error{
		deleteProducts, saveSearchTexts, saveOrders, savePayments, savePurchases, saveDraw, saveTasks, saveCall,
	} {
		if err := save(tx, changes); err != nil {
			return err
		}
	}
	// Last, because PostgreSQL's feed waits from the events' insert to the commit.
	return tx.SaveReservations(ctx, changes)
}

// EncodeAll returns the records as they are stored.
func EncodeAll[Record any](records []*Record, encode func(*Record) (string, error)) (encoded []string, err error) {
	encoded = make([]string, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		encoded[i], err = encode(records[i])
	}
	return encoded, err
}

func deleteProducts(tx Tx, changes *rules.Changes) error {
	if len(changes.DeletedProducts) == 0 {
		return nil
	}
	return tx.Exec("DELETE FROM cartq_products WHERE sku = ANY($1)", changes.DeletedProducts)
}

func saveOrders(tx Tx, changes *rules.Changes) error {
	records, err := EncodeAll(changes.Orders, store.Encode)
	if err != nil {
		return err
	}
	return tx.Put(orders, len(records), func(values []any, i int) []any {
		o := changes.Orders[i]
		return append(values, o.ID, o.UserID, string(o.Status), o.Reference,
			store.Micros(o.PayBy), store.Micros(o.CreatedAt), store.Micros(o.UpdatedAt), records[i])
	})
}

// savePurchases writes in key order, as it may change rows of users who are not locked.
func savePurchases(tx Tx, changes *rules.Changes) error {
	var sums []rules.Purchase
	var lowered []string
	for _, p := range slices.SortedFunc(slices.Values(changes.Purchases), byUserAndSKU) {
		if last := len(sums) - 1; last >= 0 && byUserAndSKU(sums[last], p) == 0 {
			sums[last].Delta += p.Delta
		} else {
			sums = append(sums, p)
		}
		if p.Delta < 0 {
			lowered = append(lowered, p.UserID)
		}
	}
	err := tx.Put(purchases, len(sums), func(values []any, i int) []any {
		return append(values, sums[i].UserID, sums[i].SKU, sums[i].Delta)
	})
	if err != nil || len(lowered) == 0 {
		return err
	}
	return tx.Exec("DELETE FROM cartq_purchases WHERE user_id = ANY($1) AND quantity = 0", slices.Compact(lowered))
}

func byUserAndSKU(a, b rules.Purchase) int {
	return cmp.Or(cmp.Compare(a.UserID, b.UserID), cmp.Compare(a.SKU, b.SKU))
}

func saveTasks(tx Tx, changes *rules.Changes) error {
	var open []rules.Task
	for _, task := range changes.Tasks {
		if !task.Done() {
			open = append(open, task)
		} else if err := tx.Exec("DELETE FROM cartq_tasks WHERE kind = $1 AND subject = $2", string(task.Kind), task.Subject); err != nil {
			return err
		}
	}
	return tx.Put(tasks, len(open), func(values []any, i int) []any {
		return append(values, string(open[i].Kind), open[i].Subject, store.Micros(open[i].DueAt), open[i].Detail)
	})
}

func saveCall(tx Tx, changes *rules.Changes) error {
	if changes.Call == nil {
		return nil
	}
	return tx.SaveCall(changes.Call)
}
