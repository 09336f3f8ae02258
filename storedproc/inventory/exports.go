package inventory

import (
	"context"
	"io"

	"cartq/storedproc/capacity"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

// An export reads a page at a time, so that a slow reader holds no transaction.
const productsPerPage, ordersPerPage = 5000, 200

// Export writes the catalogue as CSV.
func (b *Backend) Export(ctx context.Context, w io.Writer) error {
	filter := rules.ProductFilter{Limit: productsPerPage}
	return writePages(catalog.NewWriter(w), filter.Limit, func() ([]*rules.Product, error) { return b.Products(ctx, filter) },
		func(last *rules.Product) { filter.After = last.SKU })
}

// ExportOrders writes the orders that a filter picks as CSV. They come by ID,
// which never changes, so none is missed or repeated if it changes meanwhile.
func (b *Backend) ExportOrders(ctx context.Context, filter rules.OrderFilter, w io.Writer) error {
	filter.ByID, filter.Limit = true, ordersPerPage
	return writePages(catalog.NewOrderWriter(w), filter.Limit, func() ([]*rules.Order, error) { return b.storedOrders(ctx, capacity.Admin, filter) },
		func(last *rules.Order) { filter.After.ID = last.ID })
}

type recordWriter[Record any] interface {
	Write(Record) error
	Flush() error
}

func writePages[Record any](out recordWriter[Record], fullPage int, read func() ([]Record, error), goPast func(Record)) error {
	for {
		page, err := read()
		if err != nil {
			return err
		}
		for _, record := range page {
			if err := out.Write(record); err != nil {
				return err
			}
		}
		if len(page) < fullPage {
			return out.Flush()
		}
		goPast(page[len(page)-1])
	}
}
