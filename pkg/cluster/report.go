package cluster

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"cartq/pkg/cart"
)

const (
	// reportedSeconds lets a reader miss a few reports without a gap in its chart.
	reportedSeconds = 5
	peerTimeout     = 5 * SyncInterval
	// listBytes is for one list of names in all APIs' reports together. The reports share a
	// DynamoDB partition, which with this stays inside its limits at 20 APIs.
	listBytes = 48 << 10
)

// report is what an instance tells the others about itself.
type report struct {
	Sequence int64            `json:"sequence"`
	Seconds  map[int64]second `json:"seconds,omitzero"`
	API      *apiReport       `json:"api,omitzero"`
	Worker   *perLane[pace]   `json:"worker,omitzero"`
	// Reads is the newest format of record that a worker reads. Those that do not say read only the first.
	Reads int `json:"reads,omitzero"`
}

type apiReport struct {
	Traffic
	Arrivals perLane[arrivalSlots] `json:"arrivals"`
	// AnnouncesMarks is false for the releases that change a mark without saying so.
	AnnouncesMarks bool `json:"announces_marks,omitzero"`
}

// Traffic is the busiest names that an API instance has seen. ProductRate counts
// the last second, and the others the last minute.
type Traffic struct {
	Sources     []Count `json:"sources"`
	Users       []Count `json:"users"`
	Products    []Count `json:"products"`
	ProductRate []Count `json:"product_rate"`
}

// within keeps the busiest names of each list that fit in so many bytes.
func (t Traffic) within(bytes int) Traffic {
	cut := func(counts []Count) []Count {
		left := bytes
		for i, count := range counts {
			if left -= len(strconv.Quote(count.Name)) + len(`{"name":,"n":1000},`); left < 0 {
				return counts[:i]
			}
		}
		return counts
	}
	return Traffic{cut(t.Sources), cut(t.Users), cut(t.Products), cut(t.ProductRate)}
}

// Count is how often a name was seen.
type Count struct {
	Name string `json:"name"`
	N    int    `json:"n"`
}

// Sums is the Traffic of several instances, by name. It never changes.
type Sums struct{ Sources, Users, Products, ProductRate map[string]int }

// peers is the sum of the other instances' reports. It never changes.
type peers struct {
	Sums
	readAt        time.Time
	arrivals      []*perLane[arrivalSlots] // one per API
	paces         []*perLane[pace]         // one per worker
	workersRead   int
	announceMarks bool
}

var noPeers peers

// Elsewhere returns the traffic of the other instances.
func (in *Instance) Elsewhere(now time.Time) *Sums { return &in.peersAt(now).Sums }

// WorkersRead returns the newest format of record that every other instance's worker
// reads, or zero if none is known. A worker counts for as long as its last report is
// kept, as one that has fallen silent may be restarting.
func (in *Instance) WorkersRead(now time.Time) int { return in.peersAt(now).workersRead }

// MarksAreAnnounced reports whether every other API is known to announce its changes of marks.
func (in *Instance) MarksAreAnnounced(now time.Time) bool { return in.peersAt(now).announceMarks }

// peersAt returns nobody once the reports are too old to act on.
func (in *Instance) peersAt(now time.Time) *peers {
	if p := in.peers.Load(); !in.Alone && now.Sub(p.readAt) < peerTimeout {
		return p
	}
	return &noPeers
}

func (in *Instance) publishReport(ctx context.Context) error {
	if in.Alone {
		return nil
	}
	now := time.Now()
	in.sequence++
	own := report{Sequence: in.sequence, Seconds: in.timeline.recent(now, reportedSeconds)}
	if b := in.backlog; b != nil {
		own.API = &apiReport{
			Traffic:        in.countTraffic(now).within(listBytes / (len(in.peers.Load().arrivals) + 1)),
			Arrivals:       perLane[arrivalSlots]{b.arrivals.Hot.snapshot(), b.arrivals.Normal.snapshot()},
			AnnouncesMarks: true,
		}
	}
	if in.isWorker {
		own.Reads = cart.NewestRecordVersion
		own.Worker = &perLane[pace]{in.drains.Hot.pace(now), in.drains.Normal.pace(now)}
	}
	return in.heartbeat.Beat(ctx, own)
}

func (in *Instance) loadReports(ctx context.Context) error {
	if in.Alone || in.backlog == nil {
		return nil
	}
	reports, err := in.heartbeat.Peers(ctx)
	if err != nil {
		return err
	}
	sum := &peers{readAt: time.Now(), announceMarks: true, Sums: Sums{map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}}}
	for instance, peer := range reports {
		in.timeline.merge(sum.readAt, instance, peer.Value.Seconds)
		if reads := max(peer.Value.Reads, cart.FirstRecordVersion); peer.Value.Worker != nil {
			sum.workersRead = min(cmp.Or(sum.workersRead, reads), reads)
		}
		if api := peer.Value.API; api != nil && !api.AnnouncesMarks {
			sum.announceMarks = false
		}
		if peer.Changed && !peer.Gone {
			sum.add(peer.Value)
		}
	}
	in.peers.Store(sum)
	return nil
}

func (p *peers) add(r report) {
	if r.Worker != nil {
		p.paces = append(p.paces, r.Worker)
	}
	if r.API != nil {
		p.arrivals = append(p.arrivals, &r.API.Arrivals)
		addCounts(p.Sources, r.API.Sources)
		addCounts(p.Users, r.API.Users)
		addCounts(p.Products, r.API.Products)
		addCounts(p.ProductRate, r.API.ProductRate)
	}
}

func addCounts(sum map[string]int, counts []Count) {
	for _, count := range counts {
		sum[count.Name] += count.N
	}
}
