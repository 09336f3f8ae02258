package api

import (
	"context"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"cartq/pkg/cart"
	"cartq/pkg/cluster"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

const previewBytes = 1 << 10

func viewParked(record cluster.Parked) wire.Parked {
	start := record.Data[:min(len(record.Data), previewBytes)]
	record.Preview = strings.ToValidUTF8(string(start), "\uFFFD")
	return record.Parked
}

func (s *Server) listParked(c echo.Context) error {
	records, err := s.parking.List(c.Request().Context())
	if err != nil {
		return err
	}
	return writeRanking(c, records, viewParked)
}

func (s *Server) discardParked(c echo.Context) error { return remove(c, "id", s.parking.Discard) }

// replayParked needs no idempotency key: a request that is queued twice is still
// decided once.
func (s *Server) replayParked(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), callTimeout)
	defer cancel()
	records, err := s.parking.List(ctx)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(records, func(record cluster.Parked) bool { return record.ID == c.Param("id") })
	if at < 0 {
		return cart.NotFound("id names no parked record")
	}
	record := records[at]
	if record.SizeBytes > len(record.Data) {
		return cart.Conflict("unreadable_record", "only the first %d bytes of the record were kept", len(record.Data))
	}
	requests, err := cart.DecodeRecord(record.Data)
	if err != nil {
		return cart.Conflict("unreadable_record", "%s", err)
	}
	if err := s.cfg.Queue.Publish(ctx, record.Lane, requests); err != nil {
		return cart.InDoubt("queue a parked record", err)
	}
	record, err = s.parking.Replayed(ctx, record)
	return web.Reply(c, viewParked(record), err)
}
