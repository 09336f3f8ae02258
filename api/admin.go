package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"cartq/api/admission"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// writeMarks answers a page of marks that are sorted by name.
func writeMarks[View any](c echo.Context, marks []admission.Mark, view func(admission.Mark) View) error {
	limit, after, err := web.Paging[string](c)
	if err != nil {
		return err
	}
	marks = slices.DeleteFunc(marks, func(mark admission.Mark) bool { return mark.Name <= after })
	return writePage(c, web.PageOf(marks, limit, func(mark admission.Mark) string { return mark.Name }), view)
}

// writeRanking answers a page of a short list whose order changes all the time.
// No cursor could be stable there, so it is a plain offset.
func writeRanking[T, View any](c echo.Context, ranking []T, view func(T) View) error {
	limit, skip, err := web.Paging[uint16](c)
	if err != nil {
		return err
	}
	rest := ranking[min(int(skip), len(ranking)):]
	return writePage(c, web.PageOf(rest, limit, func(T) int { return int(skip) + limit }), view)
}

func writePage[T, View any](c echo.Context, page wire.Page[T], view func(T) View) error {
	views := make([]View, len(page.Items))
	for i, item := range page.Items {
		views[i] = view(item)
	}
	return web.JSON(c, http.StatusOK, wire.Page[View]{Items: views, Next: page.Next})
}

// remove answers a DELETE of what a path parameter names.
func remove(c echo.Context, param string, drop func(ctx context.Context, name string) error) error {
	name, err := web.Name(c, param)
	if err != nil {
		return err
	}
	return web.Reply(c, struct{}{}, drop(c.Request().Context(), name))
}
