package cluster

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"cartq/pkg/cart"
)

type metrics struct {
	answers      [answerCount]prometheus.Counter
	latency      perLane[prometheus.Observer]
	parked       *prometheus.CounterVec
	syncFailures prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) (m metrics) {
	factory := promauto.With(registry)
	answers := factory.NewCounterVec(prometheus.CounterOpts{
		Name: "cartq_requests_total",
		Help: "Cart requests by outcome. An accepted one is counted again when it is final.",
	}, []string{"outcome"})
	for answer, name := range answerNames {
		m.answers[answer] = answers.WithLabelValues(name)
	}
	latency := factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "cartq_decision_seconds",
		Help:    "Time from acceptance to decision.",
		Buckets: []float64{.002, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30},
	}, []string{"lane"})
	for _, lane := range cart.Lanes {
		*m.latency.of(lane) = latency.WithLabelValues(string(lane))
	}
	m.parked = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "cartq_parked_records_total",
		Help: "Records that a worker could not process.",
	}, []string{"kind"})
	for _, kind := range []string{Unreadable, Refused, Forgotten} {
		m.parked.WithLabelValues(kind) // so that the first one shows as an increase
	}
	m.syncFailures = factory.NewCounter(prometheus.CounterOpts{
		Name: "cartq_board_sync_failures_total",
		Help: "Rounds in which marks or reports could not be exchanged.",
	})
	return m
}
