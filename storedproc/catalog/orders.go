package catalog

import (
	"io"
	"strconv"
	"time"

	"cartq/storedproc/rules"
)

// OrderWriter writes orders with a row for each item, in which a spreadsheet finds no formula.
type OrderWriter struct{ sheet }

// NewOrderWriter starts a file. Nothing reaches w before the first Write or Flush.
func NewOrderWriter(w io.Writer) *OrderWriter {
	return &OrderWriter{newSheet(w, []string{
		"order_id", "user_id", "status", "reference", "payment", "created_at", "updated_at", "pay_by", "total", "currency",
		"sku", "name", "quantity", "unit_price", "cancelled", "shipped", "returned",
	})}
}

// Write adds an order. Only its first row has the total, so that the column can be summed.
func (w *OrderWriter) Write(o *rules.Order) error {
	total, second := o.Total, func(at time.Time) string { return formatTime(at.Truncate(time.Second)) }
	units := func(count int64) string { return strconv.FormatInt(count, 10) }
	for _, item := range o.Items {
		err := w.csv.Write([]string{
			guard(o.ID), guard(o.UserID), string(o.Status), guard(o.Reference), guard(o.PaymentDetails()),
			second(o.CreatedAt), second(o.UpdatedAt), second(o.PayBy), total, guard(o.Currency),
			guard(item.SKU), guard(item.Name), units(item.Quantity), item.UnitPrice,
			units(item.Cancelled), units(item.Shipped), units(item.Returned),
		})
		if total = ""; err != nil {
			return err
		}
	}
	return nil
}
