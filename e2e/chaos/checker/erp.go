package checker

import "slices"

// Undelivered is a webhook's receiver that has not seen the feed as it is.
const Undelivered Kind = "undelivered"

// The locations. A product that is located starts with WestUnits in the West and the rest,
// which is more, in the East. Single shipments and returns name the West. Counts are of the Bay.
const (
	East      = "east"
	West      = "west"
	Bay       = "bay"
	WestUnits = 1_000_000
)

// Shelves is a product's units on hand, and where they are.
type Shelves struct {
	OnHand    int64 `json:"on_hand"`
	Locations Units `json:"locations"`
}

// CheckLocations compares each product's locations with what the visits did.
func (v Violations) CheckLocations(visits []*Visit, located []string, stock map[string]Shelves) {
	west, bay := Units{}, Units{}
	for _, visit := range visits {
		bay.Add(visit.Counted)
		for _, change := range visit.Changes {
			west[change.SKU] += map[string]int64{"shipped": -1, "returned": 1}[change.Kind]
		}
	}
	for sku, shelves := range stock {
		var sum int64
		for _, units := range shelves.Locations {
			sum += units
		}
		if len(shelves.Locations) > 0 && sum != shelves.OnHand {
			v.add(Leaked, "%s has %d on hand, and the locations %v", sku, shelves.OnHand, shelves.Locations)
		}
	}
	for _, sku := range located {
		if got := stock[sku].Locations; got[West] != WestUnits+west[sku] || got[Bay] != bay[sku] {
			v.add(Untrue, "%s should have %d in the west and %d in the bay, and has %v", sku, WestUnits+west[sku], bay[sku], got)
		}
	}
}

// Logged is an event with its ID.
type Logged struct {
	ID int64 `json:"id"`
	Event
}

// CheckWebhook wants a receiver to have seen each event of the feed for the first time in
// the feed's order. Repeats are allowed.
func (v Violations) CheckWebhook(feed, received []Logged) {
	seen := map[Logged]bool{}
	firsts := slices.DeleteFunc(slices.Clone(received), func(event Logged) (repeat bool) {
		repeat, seen[event] = seen[event], true
		return repeat
	})
	for i := range min(len(feed), len(firsts)) {
		if firsts[i] != feed[i] {
			v.add(Undelivered, "event number %d of the feed is %+v, and the receiver got %+v", i+1, feed[i], firsts[i])
			return
		}
	}
	if len(firsts) != len(feed) {
		v.add(Undelivered, "the feed has %d events, and the receiver got %d", len(feed), len(firsts))
	}
}
