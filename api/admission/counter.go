package admission

import (
	"math"
	"slices"
	"time"

	"cartq/pkg/cluster"
)

const (
	// The sizes of the tallies, at about 80 bytes a name. At 60,000 new names a
	// second, one that returns within a second still finds its entry.
	talliedShoppers = 1 << 16
	talliedProducts = 1 << 13
	// maxListed bounds a list of top names.
	maxListed = 1000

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
)

// counter is this instance's tally, and the same counts as the others report them.
type counter struct {
	*tally
	elsewhere func(now time.Time) map[string]int
}

func (c counter) note(now time.Time, name string) (here int) {
	here, _ = c.add(now, name, math.MaxInt32)
	return here
}

// total is a name's count on all instances. It is never too high.
func (c counter) total(now time.Time, name string) int {
	return c.count(now, name) + c.elsewhere(now)[name]
}

// busiest returns the highest totals of at least floor.
func (c counter) busiest(now time.Time, floor int) []cluster.Count {
	elsewhere := c.elsewhere(now)
	counts := slices.DeleteFunc(c.top(now, maxListed, floor), func(c cluster.Count) bool { return elsewhere[c.Name] > 0 })
	for name, n := range elsewhere {
		if n += c.count(now, name); n >= floor {
			counts = append(counts, cluster.Count{Name: name, N: n})
		}
	}
	return highest(counts, maxListed)
}

// report is what the other instances need of this one's tallies.
func (p *Policy) report(now time.Time) cluster.Traffic {
	sources := p.Sources.requests.top(now, reportedSources, 1)
	for len(sources) > listedAnyway && sources[len(sources)-1].N < p.cfg.BotThreshold/negligibleShare {
		sources = sources[:len(sources)-1]
	}
	return cluster.Traffic{
		Sources:     sources,
		Users:       p.Users.requests.top(now, reportedNames, reportedUserFloor),
		Products:    p.Products.perMinute.top(now, listedAnyway, 1),
		ProductRate: p.Products.perSecond.top(now, reportedNames, p.cfg.HotThreshold/negligibleShare),
	}
}
