package inventory

import (
	"context"
	"io"
	"net/http"
	"time"

	"cartq/pkg/cart"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

const (
	// importRows is the rows in one transaction. It is small enough that an
	// add-to-cart waits only some milliseconds behind it.
	importRows = 1000
	exportRows = 5000
	// importTurnWait is how long an import waits for the one before it.
	importTurnWait = 30 * time.Second
)

func count(r *wire.ImportResult, effect rules.Effect) {
	switch effect {
	case rules.Created:
		r.Created++
	case rules.Updated:
		r.Updated++
	case rules.Unchanged:
		r.Unchanged++
	}
}

// ImportOptions changes how a file is imported.
type ImportOptions struct {
	catalog.Options
	DryRun bool
	// Progress is called after each transaction.
	Progress func(done, total int)
}

// Import checks a whole file of products, and then applies it.
func (b *Backend) Import(ctx context.Context, key string, body io.Reader, options ImportOptions) (*wire.ImportResult, error) {
	upload, err := receive(body, b.uploadRoom)
	if err != nil {
		return nil, err
	}
	defer upload.discard()
	// Imports run one at a time, because each holds its file in memory.
	select {
	case b.importing <- struct{}{}:
		defer func() { <-b.importing }()
	case <-time.After(importTurnWait):
		return nil, cart.Overloaded(importTurnWait, "another import is running")
	}
	file, err := catalog.Read(upload.content(), options.Options)
	if err != nil {
		return nil, err
	}
	c := call{class: capacity.Admin}.once(key, "import", "", []any{upload.digest, options.Encoding, options.DryRun})
	earlier, err := view(ctx, b, c, func(state *rules.State) (earlier *wire.ImportResult, err error) {
		_, err = c.replay(state, &earlier)
		return earlier, err
	})
	if earlier != nil || err != nil {
		return earlier, err
	}

	result, err := b.checkImport(ctx, file)
	if result.DryRun = options.DryRun; err != nil || options.DryRun {
		return result, err
	}
	// A checked file is applied to its end, even if the client leaves.
	ctx = context.WithoutCancel(ctx)
	if err = b.applyImport(ctx, file, options.Progress); err != nil {
		b.config.Log.Error("an import stopped part-way", "error", err)
		return nil, cart.Refuse(http.StatusInternalServerError, "internal_error",
			"the import stopped part-way; send the same file again to finish it")
	}
	b.config.Log.Info("imported a catalogue", "created", result.Created, "updated", result.Updated, "unchanged", result.Unchanged)
	return change(ctx, b, c, func(*rules.State) (*wire.ImportResult, error) { return result, nil })
}

func rowsCall(rows []catalog.Row) call {
	c := call{class: capacity.Admin, leavesReleases: true}
	for i := range rows {
		c.scope.SKUs = append(c.scope.SKUs, rows[i].SKU)
	}
	return c
}

// checkImport tries every row against the catalogue, changing nothing.
func (b *Backend) checkImport(ctx context.Context, file *catalog.File) (*wire.ImportResult, error) {
	result := &wire.ImportResult{Rows: file.Len(), IgnoredColumns: file.IgnoredColumns()}
	var odd oddGroups
	for rows := range file.Chunks(importRows) {
		if err := odd.allowRows(ctx, b, rows); err != nil {
			return result, err
		}
		products, err := view(ctx, b, rowsCall(rows), func(state *rules.State) (map[string]*rules.Product, error) { return state.Products, nil })
		if err != nil {
			return result, err
		}
		for i := range rows {
			_, effect, err := rows[i].Preview(products[rows[i].SKU])
			if err != nil {
				return result, cart.Refuse(http.StatusBadRequest, "invalid_import", "line %d: %s", rows[i].Line, err)
			}
			count(result, effect)
		}
	}
	return result, nil
}

func (b *Backend) applyImport(ctx context.Context, file *catalog.File, progress func(done, total int)) error {
	done := 0
	var odd oddGroups
	for rows := range file.Chunks(importRows) {
		if err := odd.allowRows(ctx, b, rows); err != nil {
			return err
		}
		_, err := change(ctx, b, rowsCall(rows), func(state *rules.State) (any, error) {
			for i := range rows {
				if _, _, err := state.PutProduct(&rows[i].ProductUpdate, "import"); err != nil {
					return nil, err
				}
			}
			return nil, nil
		})
		if err != nil {
			return err
		}
		done += len(rows)
		progress(done, file.Len())
	}
	// Once for the whole file, as finding the holds reads every cart.
	return b.releaseDueHolds(ctx, capacity.Admin, b.config.Now().Add(time.Hour))
}

// Export writes the catalogue as CSV. It reads a page at a time, so that a slow
// reader holds no transaction.
func (b *Backend) Export(ctx context.Context, w io.Writer) error {
	out := catalog.NewWriter(w)
	for after := ""; ; {
		products, err := b.Products(ctx, "", after, exportRows)
		if err != nil {
			return err
		}
		for _, p := range products {
			if err := out.Write(*p); err != nil {
				return err
			}
			after = p.SKU
		}
		if len(products) < exportRows {
			return out.Flush()
		}
	}
}
