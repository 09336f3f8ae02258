package httpapi

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"cartq/pkg/web"
	"cartq/pkg/wire"
	"cartq/storedproc/catalog"
	"cartq/storedproc/inventory"
)

func (s server) importProducts(c echo.Context) error {
	dryRun, dryRunErr := web.Flag(c, "dry_run")
	skipInvalid, skipErr := web.Flag(c, "skip_invalid")
	key, keyErr := web.IdempotencyKey(c)
	if err := cmp.Or(dryRunErr, skipErr, keyErr); err != nil {
		return err
	}
	r := c.Request()
	if r.ContentLength > catalog.MaxBytes {
		return web.TooLarge(catalog.MaxBytes)
	}
	out := importAnswer{c, strings.Contains(r.Header.Get(echo.HeaderAccept), wire.JSONLines)}
	return out.finish(s.Import(r.Context(), key, r.Body, inventory.ImportOptions{
		Options: catalog.Options{Encoding: c.QueryParam("encoding"), Columns: c.QueryParams()["column"]},
		DryRun:  dryRun, SkipInvalid: skipInvalid, Progress: out.progress,
	}))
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
	a.c.Response().Header().Set(echo.HeaderContentType, wire.JSONLines)
	// A failed write means that the client has gone; the import goes on.
	if json.MarshalEncode(jsontext.NewEncoder(a.c.Response()), line) == nil {
		a.c.Response().Flush()
	}
}

func (s server) exportProducts(c echo.Context) error { return s.answerCSV(c, s.Export) }

func (s server) exportOrders(c echo.Context) error {
	filter, err := orderFilter(c)
	if err != nil {
		return err
	}
	return s.answerCSV(c, func(ctx context.Context, w io.Writer) error { return s.ExportOrders(ctx, filter, w) })
}

func (s server) answerCSV(c echo.Context, write func(context.Context, io.Writer) error) error {
	c.Response().Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	err := write(c.Request().Context(), c.Response())
	if err != nil && c.Response().Committed {
		// Breaking the connection is the only way left to say that the file is not whole.
		s.log.Warn("an export stopped part-way", "error", err)
		panic(http.ErrAbortHandler)
	}
	return err
}
