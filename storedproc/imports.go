package storedproc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/capacity"
	"cartq/storedproc/catalog"
	"cartq/storedproc/rules"
)

const (
	// importRows in one transaction keep an add-to-cart waiting for some milliseconds only.
	importRows = 1000
	exportRows = 5000
	jsonLines  = "application/x-ndjson"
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

func (b *Backend) importCatalogue(c echo.Context) error {
	dryRun, dryRunErr := web.Flag(c, "dry_run")
	key, keyErr := web.IdempotencyKey(c)
	if err := cmp.Or(dryRunErr, keyErr); err != nil {
		return err
	}
	for name := range c.QueryParams() {
		// A misspelt dry_run must not become a real import.
		if name != "dry_run" && name != "encoding" {
			return cart.Invalid("%.100s is not a parameter of an import: it takes dry_run and encoding", name)
		}
	}
	if c.Request().ContentLength > catalog.MaxBytes {
		return web.TooLarge(catalog.MaxBytes)
	}
	web.Extend(c.Response(), longTimeout)
	// One at a time, as each holds its file in memory.
	select {
	case b.importing <- struct{}{}:
		defer func() { <-b.importing }()
	case <-time.After(web.MaxWait):
		return cart.Overloaded(web.MaxWait, "another import is running")
	}

	ctx, digest, encoding := c.Request().Context(), sha256.New(), c.QueryParam("encoding")
	file, err := catalog.Read(io.TeeReader(c.Request().Body, digest), catalog.Options{Encoding: encoding})
	if err != nil {
		return err
	}
	once, err := call{class: capacity.Admin}.keyed(key, "import", "", []any{digest.Sum(nil), encoding, dryRun})
	if err != nil {
		return err
	}
	out := importAnswer{c, strings.Contains(c.Request().Header.Get(echo.HeaderAccept), jsonLines)}
	state, err := b.read(ctx, capacity.Admin, once.scope)
	if err != nil {
		return err
	}
	if answer, err := once.replay(state); answer != nil || err != nil {
		return out.finish(answer, err)
	}

	result, err := b.checkImport(ctx, file)
	if result.DryRun = dryRun; err != nil || dryRun {
		return out.finish(result, err)
	}
	// A checked file is applied to its end, even if the client leaves.
	ctx = context.WithoutCancel(ctx)
	if err = b.applyImport(ctx, file, out.progress); err != nil {
		b.config.Log.Error("an import stopped part-way", "error", err)
		return out.finish(nil, cart.Refuse(http.StatusInternalServerError, "internal_error",
			"the import stopped part-way; send the same file again to finish it"))
	}
	b.config.Log.Info("imported a catalogue", "created", result.Created, "updated", result.Updated, "unchanged", result.Unchanged)
	return out.finish(b.run(ctx, once, func(*rules.State) (any, error) { return result, nil }))
}

func scopeOf(rows []catalog.Row) (scope rules.Scope) {
	for i := range rows {
		scope.SKUs = append(scope.SKUs, rows[i].SKU)
	}
	return scope
}

// checkImport tries every row against the catalogue, changing nothing.
func (b *Backend) checkImport(ctx context.Context, file *catalog.File) (wire.ImportResult, error) {
	result := wire.ImportResult{Rows: file.Len(), IgnoredColumns: file.IgnoredColumns()}
	for rows := range file.Chunks(importRows) {
		state, err := b.read(ctx, capacity.Admin, scopeOf(rows))
		if err != nil {
			return result, err
		}
		for i := range rows {
			_, effect, err := rows[i].Preview(state.Products[rows[i].SKU])
			if err != nil {
				return result, cart.Refuse(http.StatusBadRequest, "invalid_import", "line %d: %s", rows[i].Line, err)
			}
			count(&result, effect)
		}
	}
	return result, nil
}

func (b *Backend) applyImport(ctx context.Context, file *catalog.File, progress func(done, total int)) error {
	done := 0
	for rows := range file.Chunks(importRows) {
		_, err := b.run(ctx, call{class: capacity.Admin, scope: scopeOf(rows)}, func(state *rules.State) (any, error) {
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
	return nil
}

// importAnswer is one JSON document or, for a client that asks, lines of progress.
type importAnswer struct {
	c     echo.Context
	lines bool
}

func (a importAnswer) progress(done, total int) {
	if a.lines {
		a.writeLine(map[string]int{"done": done, "total": total})
	}
}

func (a importAnswer) finish(result any, err error) error {
	switch {
	case err != nil && a.c.Response().Committed:
		a.writeLine(map[string]any{"problem": web.AsProblem(err)})
	case err == nil && a.lines:
		a.writeLine(map[string]any{"result": result})
	case err == nil:
		return web.JSON(a.c, http.StatusOK, result)
	}
	return err
}

func (a importAnswer) writeLine(line any) {
	a.c.Response().Header().Set(echo.HeaderContentType, jsonLines)
	// A failed write means that the client has gone; the import goes on.
	if json.MarshalEncode(jsontext.NewEncoder(a.c.Response()), line) == nil {
		a.c.Response().Flush()
	}
}

// exportCatalogue reads a page at a time, so that a slow client holds no transaction.
func (b *Backend) exportCatalogue(c echo.Context) error {
	web.Extend(c.Response(), longTimeout)
	c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	err := b.writeCatalogue(c.Request().Context(), catalog.NewWriter(c.Response()))
	if err != nil && c.Response().Committed {
		// Breaking the connection is the only way left to say that the file is not whole.
		b.config.Log.Warn("an export stopped part-way", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

func (b *Backend) writeCatalogue(ctx context.Context, out *catalog.Writer) error {
	for after := ""; ; {
		products, err := b.products(ctx, "", after, exportRows)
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
