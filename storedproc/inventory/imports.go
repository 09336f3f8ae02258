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
	// importTurnWait is how long an import waits for the one before it.
	importTurnWait = 30 * time.Second
)

// ImportOptions changes how a file is imported.
type ImportOptions struct {
	catalog.Options
	DryRun bool
	// SkipInvalid imports the rows that pass, where a fault would refuse the file.
	SkipInvalid bool
	// Progress is called after each transaction.
	Progress func(done, total int)
}

// fingerprint leaves out the later options when they are not used, so that a key
// that an earlier release stored still matches.
func (o ImportOptions) fingerprint(digest []byte) []any {
	parts := []any{digest, o.Encoding, o.DryRun}
	if o.SkipInvalid || len(o.Columns) > 0 {
		parts = append(parts, o.SkipInvalid, o.Columns)
	}
	return parts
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
	options.Now = b.config.Now()
	file, err := catalog.Read(upload.content(), options.Options)
	if err != nil {
		return nil, err
	}
	c := call{class: capacity.Admin}.once(key, "import", "", options.fingerprint(upload.digest))
	earlier, err := view(ctx, b, c, func(state *rules.State) (earlier *wire.ImportResult, err error) {
		_, err = c.replay(state, &earlier)
		return earlier, err
	})
	if earlier != nil || err != nil {
		return earlier, err
	}

	checked, err := b.checkImport(ctx, file, options)
	if err != nil || options.DryRun {
		return checked, err
	}
	// A checked file is applied to its end, even if the client leaves.
	ctx = context.WithoutCancel(ctx)
	result, err := b.applyImport(ctx, file, func(done int) { options.Progress(done, checked.Rows) })
	if err != nil {
		b.config.Log.Error("an import stopped part-way", "error", err)
		return nil, cart.Refuse(http.StatusInternalServerError, "internal_error",
			"the import stopped part-way; send the same file again to finish it")
	}
	b.config.Log.Info("imported a catalogue", "created", result.Created, "updated", result.Updated, "unchanged", result.Unchanged,
		"skipped", result.Skipped)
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
func (b *Backend) checkImport(ctx context.Context, file *catalog.File, options ImportOptions) (*wire.ImportResult, error) {
	report := file.NewReport(options.DryRun)
	var odd oddGroups
	for rows := range file.Chunks(importRows) {
		if err := odd.allowRows(ctx, b, rows); err != nil {
			return nil, err
		}
		products, err := view(ctx, b, rowsCall(rows), func(state *rules.State) (map[string]*rules.Product, error) { return state.Products, nil })
		if err != nil {
			return nil, err
		}
		for i := range rows {
			verdict := rows[i].Judge(products[rows[i].SKU])
			report.Add(&verdict)
		}
	}
	if err := report.Refusal(options.SkipInvalid); err != nil {
		return nil, err
	}
	return new(report.Result()), nil
}

// applyImport judges each row again while its product is locked, as the stock
// may have moved since the check. A row that no longer passes is skipped.
func (b *Backend) applyImport(ctx context.Context, file *catalog.File, progress func(done int)) (*wire.ImportResult, error) {
	report, verdicts := file.NewReport(false), make([]catalog.Verdict, importRows)
	var odd oddGroups
	for rows := range file.Chunks(importRows) {
		if err := odd.allowRows(ctx, b, rows); err != nil {
			return nil, err
		}
		_, err := change(ctx, b, rowsCall(rows), func(state *rules.State) (any, error) {
			for i := range rows {
				verdicts[i] = rows[i].Judge(state.Products[rows[i].SKU])
				if err := verdicts[i].Apply(state); err != nil {
					return nil, err
				}
			}
			return nil, nil
		})
		if err != nil {
			return nil, err
		}
		for i := range rows {
			report.Add(&verdicts[i])
		}
		progress(report.Rows())
	}
	// Once for the whole file, as finding the holds reads every cart.
	return new(report.Result()), b.releaseDueHolds(ctx, capacity.Admin, b.config.Now().Add(time.Hour))
}
