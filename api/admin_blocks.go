package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"cartq/api/admission"
	"cartq/pkg/cart"
	"cartq/pkg/web"
	"cartq/pkg/wire"
)

const (
	maxReasonBytes   = 255
	longestBlock     = 365 * 24 * time.Hour
	defaultAutoBlock = 10 * time.Minute
)

func viewBlock(mark admission.Mark) wire.Block {
	return wire.Block{Source: mark.Name, Mark: viewMark(mark), Reason: mark.Reason}
}

func (s *Server) listBlocks(c echo.Context) error {
	return writeMarks(c, s.policy.Sources.Blocks(time.Now()), viewBlock)
}

func (s *Server) block(c echo.Context) error {
	var body struct {
		Duration *string `json:"duration"`
		Reason   string  `json:"reason"`
	}
	source, nameErr := web.Name(c, "source")
	decodeErr := web.Decode(c, &body)
	lasts, durationErr := blockDuration(body.Duration)
	if err := cmp.Or(nameErr, decodeErr, durationErr, cart.CheckText("reason", body.Reason, maxReasonBytes)); err != nil {
		return err
	}
	mark, err := s.policy.Sources.Block(c.Request().Context(), source, lasts, body.Reason)
	return web.Reply(c, viewBlock(mark), err)
}

func (s *Server) unblock(c echo.Context) error { return remove(c, "source", s.policy.Sources.Unblock) }

// blockDuration returns zero for a duration that was left out.
func blockDuration(text *string) (time.Duration, error) {
	if text == nil {
		return 0, nil
	}
	lasts, err := time.ParseDuration(*text)
	if err != nil || lasts < time.Second || lasts > longestBlock {
		return 0, cart.Invalid("duration must be from 1s to %.0fh, such as 90s or 10m", longestBlock.Hours())
	}
	return lasts, nil
}

func (s *Server) listExemptions(c echo.Context) error {
	return writeMarks(c, s.policy.Sources.Exemptions(time.Now()), func(mark admission.Mark) wire.Exemption {
		return wire.Exemption{Source: mark.Name, ExpiresAt: mark.ExpiresAt}
	})
}

func (s *Server) getAutoBlock(c echo.Context) error {
	lasts := s.policy.Sources.AutoBlock()
	return web.JSON(c, http.StatusOK, wire.AutoBlock{Enabled: lasts > 0, Duration: wire.Duration(lasts)})
}

func (s *Server) setAutoBlock(c echo.Context) error {
	var body struct {
		Enabled  *bool   `json:"enabled"`
		Duration *string `json:"duration"`
	}
	if err := web.Decode(c, &body); err != nil {
		return err
	}
	if body.Enabled == nil {
		return cart.Invalid("enabled is required")
	}
	lasts, err := blockDuration(body.Duration)
	if err != nil {
		return err
	}
	if lasts = cmp.Or(lasts, defaultAutoBlock); !*body.Enabled {
		lasts = 0
	}
	if err := s.policy.Sources.SetAutoBlock(c.Request().Context(), lasts); err != nil {
		return err
	}
	return s.getAutoBlock(c)
}

func (s *Server) resetAutoBlock(c echo.Context) error {
	if err := s.policy.Sources.ResetAutoBlock(c.Request().Context()); err != nil {
		return err
	}
	return s.getAutoBlock(c)
}
