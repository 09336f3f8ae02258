package api

import (
	"bytes"
	"cmp"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"cartq/pkg/web"
	"cartq/pkg/wire"
)

// enterDraw applies the blocks and the user's rate to an entry, and passes it on.
func (s *Server) enterDraw(c echo.Context) error {
	var body []byte
	if err := web.ReadBody(c, web.MaxBodyBytes, func(lent []byte) error { body = bytes.Clone(lent); return nil }); err != nil {
		return err
	}
	// The backend says what is wrong with a body, so one that is wrong here only needs to reach it.
	var entry wire.NewEntry
	if json.Unmarshal(body, &entry) == nil && entry.Check() == nil {
		if refusal := s.policy.AdmitEntry(time.Now(), entry.UserID, cmp.Or(entry.Source, entry.UserID), entry.SKUs); refusal != nil {
			return refusal
		}
	}
	c.Request().Body = io.NopCloser(bytes.NewReader(body))
	return s.passToInventory(c)
}
