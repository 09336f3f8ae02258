package wire

import (
	"time"

	"cartq/pkg/cart"
)

// Live is the last two minutes of a deployment, summed over its instances.
type Live struct {
	At              time.Time  `json:"at"`
	APIInstances    int        `json:"api_instances"`
	WorkerInstances int        `json:"worker_instances"`
	Lanes           []LaneLoad `json:"lanes"`
	Latency         Latency    `json:"latency"`
	// CountedSince is the second in which the answering instance started. It knows nothing of earlier ones.
	CountedSince time.Time `json:"counted_since"`
	// Seconds is oldest first.
	Seconds []LiveSecond `json:"seconds"`
}

// LaneLoad is how far behind one lane is.
type LaneLoad struct {
	Lane    cart.Lane `json:"lane"`
	Backlog int64     `json:"backlog"`
	// WaitMs is what a new request would wait.
	WaitMs           int64   `json:"wait_ms"`
	DecidedPerSecond float64 `json:"decided_per_second"`
}

// Latency is from acceptance to a decision or a timeout, over the last ten seconds.
type Latency struct {
	P50Ms float64 `json:"p50_ms"`
	P90Ms float64 `json:"p90_ms"`
	P99Ms float64 `json:"p99_ms"`
}

// LiveSecond counts one second's requests. An accepted one is counted again
// when it ends. Door counts those that were sure to lose and were not queued.
type LiveSecond struct {
	At          time.Time `json:"at"`
	Accepted    int64     `json:"accepted"`
	Succeeded   int64     `json:"succeeded"`
	Rejected    int64     `json:"rejected"`
	TimedOut    int64     `json:"timed_out"`
	Door        int64     `json:"door"`
	RateLimited int64     `json:"rate_limited"`
	Blocked     int64     `json:"blocked"`
	Overloaded  int64     `json:"overloaded"`
	P50Ms       float64   `json:"p50_ms"`
	P99Ms       float64   `json:"p99_ms"`
}

// Capacity is the backend's caps and its load, summed over its instances.
type Capacity struct {
	MaxTransactions int64 `json:"max_transactions"`
	// MaxRequestsPerSecond is zero when there is no such cap.
	MaxRequestsPerSecond float64     `json:"max_requests_per_second"`
	PausedLanes          []cart.Lane `json:"paused_lanes"`
	Instances            int         `json:"instances"`
	Load                 Load        `json:"load"`
	// Defaults are the backend's flags, which a cleared cap returns to.
	Defaults Caps `json:"defaults"`
	// AtCap names the cap that work is waiting for, if any: max_transactions or max_requests_per_second.
	AtCap string `json:"at_cap,omitzero"`
	// DatabaseDown says that the backend cannot reach its database. It then knows no load and no other instance.
	DatabaseDown bool `json:"database_down,omitzero"`
}

// Caps are the two limits of a [Capacity].
type Caps struct {
	MaxTransactions      int64   `json:"max_transactions"`
	MaxRequestsPerSecond float64 `json:"max_requests_per_second"`
}

// Load is what the backend did in the last second.
type Load struct {
	// Transactions is the mean number in flight.
	Transactions      float64 `json:"transactions"`
	RequestsPerSecond float64 `json:"requests_per_second"`
}

// CapacityUpdate changes the fields that are given. Clearing a cap returns it
// to the backend's flag.
type CapacityUpdate struct {
	MaxTransactions      Field[int64]       `json:"max_transactions,omitzero"`
	MaxRequestsPerSecond Field[int64]       `json:"max_requests_per_second,omitzero"`
	PausedLanes          Field[[]cart.Lane] `json:"paused_lanes,omitzero"`
}
