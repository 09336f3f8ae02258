package control

import (
	"context"
	"time"

	"cartq/pkg/cart"
)

const (
	// A report lists at most this many names of each sort, which keeps it inside
	// a document even if every name is long and needs escaping.
	reportedSources = 400
	reportedNames   = 200
	// listedAnyway is how many sources and SKUs are reported however quiet they are.
	listedAnyway = 50
	// A count below this fraction of its threshold cannot matter to the sum,
	// unless there are more instances than that.
	negligibleShare = 20
	// reportedUserFloor is about that share of the default limit per user.
	reportedUserFloor = 5
	// reportedSeconds lets a reader miss a few reports without a gap in its chart.
	reportedSeconds = 5

	// reportTTL outlasts any sane difference between clocks. Whether an instance
	// lives is judged by peerTimeout, on the reader's own clock.
	reportTTL   = time.Minute
	peerTimeout = 5 * syncInterval
)

// report is what an instance tells the others about itself.
type report struct {
	Sequence int64            `json:"sequence"`
	Seconds  map[int64]second `json:"seconds,omitzero"`
	API      *apiReport       `json:"api,omitzero"`
	Worker   *perLane[pace]   `json:"worker,omitzero"`
}

type apiReport struct {
	Sources     []Count               `json:"sources"`
	Users       []Count               `json:"users"`
	Products    []Count               `json:"products"`
	ProductRate []Count               `json:"product_rate"`
	Arrivals    perLane[arrivalSlots] `json:"arrivals"`
}

// peers is the sum of the other instances' reports. It never changes.
type peers struct {
	readAt                                time.Time
	heard                                 map[string]heard // by instance
	sources, users, products, productRate map[string]int
	arrivals                              []*perLane[arrivalSlots] // one per API
	paces                                 []*perLane[pace]         // one per worker
}

type heard struct {
	sequence int64
	// changedAt is zero until a second report shows that the instance lives.
	changedAt time.Time
}

var noPeers peers

// peersAt returns nobody once the reports are too old to act on.
func (h *Hub) peersAt(now time.Time) *peers {
	if p := h.peers.Load(); !h.cfg.Alone && now.Sub(p.readAt) < peerTimeout {
		return p
	}
	return &noPeers
}

func (h *Hub) publishReport(ctx context.Context) error {
	if h.cfg.Alone {
		return nil
	}
	now := time.Now()
	h.sequence++
	own := report{Sequence: h.sequence, Seconds: h.seconds.recent(now, reportedSeconds)}
	if t := h.traffic.Load(); t != nil {
		own.API = &apiReport{
			Sources:     worthReporting(t.sources.top(now, reportedSources, 1), h.cfg.BotThreshold/negligibleShare),
			Users:       t.users.top(now, reportedNames, reportedUserFloor),
			Products:    t.products.top(now, listedAnyway, 1),
			ProductRate: t.productRate.top(now, reportedNames, h.cfg.HotThreshold/negligibleShare),
		}
		for _, lane := range cart.Lanes {
			*own.API.Arrivals.of(lane) = t.arrivals.of(lane).snapshot()
		}
	}
	if h.working.Load() {
		own.Worker = &perLane[pace]{Hot: h.drains.Hot.pace(now), Normal: h.drains.Normal.pace(now)}
	}
	return put(ctx, h.cfg.Documents, reportKind, h.instance, own, now.Add(reportTTL))
}

// worthReporting cuts a top list where its counts fall below floor.
func worthReporting(top []Count, floor int) []Count {
	for i := listedAnyway; i < len(top); i++ {
		if top[i].N < floor {
			return top[:i]
		}
	}
	return top
}

func (h *Hub) loadReports(ctx context.Context) error {
	if h.cfg.Alone {
		return nil
	}
	reports, err := list[report](ctx, h.cfg.Documents, reportKind)
	if err != nil {
		return err
	}
	delete(reports, h.instance)

	before := h.peers.Load().heard
	sum := &peers{
		readAt: time.Now(), heard: map[string]heard{},
		sources: map[string]int{}, users: map[string]int{}, products: map[string]int{}, productRate: map[string]int{},
	}
	for instance, r := range reports {
		last, known := before[instance]
		if known && last.sequence != r.Sequence {
			last.changedAt = sum.readAt
		}
		sum.heard[instance] = heard{sequence: r.Sequence, changedAt: last.changedAt}
		h.seconds.merge(sum.readAt, instance, r.Seconds)
		if sum.readAt.Sub(last.changedAt) < peerTimeout {
			sum.add(r)
		}
	}
	h.peers.Store(sum)
	return nil
}

func (p *peers) add(r report) {
	if r.Worker != nil {
		p.paces = append(p.paces, r.Worker)
	}
	if r.API == nil {
		return
	}
	p.arrivals = append(p.arrivals, &r.API.Arrivals)
	addCounts(p.sources, r.API.Sources)
	addCounts(p.users, r.API.Users)
	addCounts(p.products, r.API.Products)
	addCounts(p.productRate, r.API.ProductRate)
}

func addCounts(sum map[string]int, counts []Count) {
	for _, count := range counts {
		sum[count.Name] += count.N
	}
}
