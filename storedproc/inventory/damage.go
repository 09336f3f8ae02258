package inventory

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
)

// undecidedLimit is how many requests in a row may be undecidable before the damage
// counts as the whole store's, as when no outcome can be written.
const undecidedLimit = 20

// damageReports tells the operator of the work that a damaged store fails.
type damageReports struct {
	log       *slog.Logger
	logged    *rate.Limiter
	total     prometheus.Counter
	undecided atomic.Int64
}

func newDamageReports(log *slog.Logger, metrics prometheus.Registerer) *damageReports {
	return &damageReports{
		log: log, logged: rate.NewLimiter(rate.Every(time.Second), 20),
		total: promauto.With(metrics).NewCounter(prometheus.CounterOpts{
			Name: "cartq_backend_damaged_total", Help: "Requests and lapses that failed on a damaged page or an unreadable record.",
		}),
	}
}

func (d *damageReports) report(cause error, work ...any) {
	if d.total.Inc(); d.logged.Allow() {
		d.log.Error("the store is damaged; run cartq audit", append(work, "error", cause)...)
	}
}

// isolate does work on all the items at once. If that meets damage it halves them,
// in order, until it can hand each item that fails alone to damaged.
func isolate[T any](v *inventory, items []T, work func([]T) error, damaged func(T, error) error) error {
	switch err := work(items); {
	case !v.IsDamage(err):
		return err
	case len(items) == 1:
		return damaged(items[0], err)
	}
	half := len(items) / 2
	if err := isolate(v, items[:half], work, damaged); err != nil {
		return err
	}
	return isolate(v, items[half:], work, damaged)
}
