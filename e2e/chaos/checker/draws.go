package checker

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
)

// Draw is a draw that has ended, in which nobody withdrew and no limit applied.
type Draw struct {
	ID   string
	SKUs []string
	// SeedHash is what the server promised when the draw was made.
	SeedHash, Seed string
	PerSource      int
	// Confirmed is the entries as they were sent, and Listed as the server has them now.
	Confirmed, Listed []Entry
}

// Entry is an entry in a draw.
type Entry struct {
	User   string   `json:"user_id"`
	Source string   `json:"source"`
	SKUs   []string `json:"skus"`
	Won    string   `json:"sku,omitzero"`
	Late   bool     `json:"late,omitzero"`
	// SentAfterSeed says that its sender had seen the seed.
	SentAfterSeed bool `json:"-"`
}

// order works out the order from the seed, taking the server's word only for who was late.
func (d Draw) order() []Entry {
	h := func(label string, e Entry) string {
		mac := hmac.New(sha256.New, []byte(d.Seed))
		mac.Write([]byte(label + ":" + e.User))
		return string(mac.Sum(nil))
	}
	by := func(label string) func(a, b Entry) int {
		return func(a, b Entry) int { return cmp.Compare(h(label, a), h(label, b)) }
	}
	var first, others []Entry
	picked := map[string]int{}
	for _, e := range slices.SortedFunc(slices.Values(d.Listed), by("pick")) {
		if e.Late {
			continue
		}
		if picked[e.Source]++; picked[e.Source] <= d.PerSource {
			first = append(first, e)
		} else {
			others = append(others, e)
		}
	}
	slices.SortFunc(first, by("ticket"))
	slices.SortFunc(others, by("ticket"))
	return slices.Concat(first, others, slices.DeleteFunc(slices.Clone(d.Listed), func(e Entry) bool { return !e.Late }))
}

func (v Violations) checkDraw(d Draw, events []Event) {
	if fmt.Sprintf("%x", sha256.Sum256([]byte(d.Seed))) != d.SeedHash {
		v.add(Unfair, "the seed of %s is not the one that was promised", d.ID)
	}
	order := d.order()
	if !slices.EqualFunc(order, d.Listed, func(a, b Entry) bool { return a.User == b.User }) {
		v.add(Unfair, "%s lists %v, but its seed gives %v", d.ID, d.Listed, order)
	}
	for _, sent := range d.Confirmed {
		kept := slices.DeleteFunc(slices.Clone(order), func(e Entry) bool { return e.User != sent.User })
		if len(kept) != 1 || kept[0].Source != sent.Source || !slices.Equal(kept[0].SKUs, sent.SKUs) {
			v.add(Untrue, "%s confirmed the entry %v, and has %v", d.ID, sent, kept)
		} else if sent.SentAfterSeed && !kept[0].Late {
			v.add(Unfair, "%s entered %s in time after the seed was out", sent.User, d.ID)
		}
	}
	v.replayDraw(d, order, events)
}

// replayDraw checks that each unit went to the first entry that was waiting for it.
func (v Violations) replayDraw(d Draw, order []Entry, events []Event) {
	onSale, won, drawn := Units{}, map[string]string{}, 0
	next := func(sku string) (first Entry) {
		for _, e := range slices.Backward(order) {
			if won[e.User] == "" && slices.Contains(e.SKUs, sku) {
				first = e
			}
		}
		return first
	}
	for _, event := range events {
		if event.DrawID != d.ID && !slices.Contains(d.SKUs, event.SKU) {
			continue
		}
		switch due := next(event.SKU); {
		case event.Type == "draw_drawn":
			drawn++
		case event.Type == "draw_won":
			best := slices.IndexFunc(due.SKUs, func(sku string) bool { return onSale[sku] > 0 })
			if due.User != event.UserID || best < 0 || due.SKUs[best] != event.SKU {
				v.add(Unfair, "%s won %s with %v on sale, but next was %v", event.UserID, event.SKU, onSale, due)
			}
			won[event.UserID] = event.SKU
		// The events do not say when a late entry was made, so it may not have been waiting yet.
		case event.Delta < 0 && (drawn == 0 || due.User != "" && !due.Late):
			v.add(Unfair, "%s of %s took %s round the line, in which %s waited", event.Type, event.UserID, event.SKU, due.User)
		}
		onSale[event.SKU] += event.Delta
	}
	if drawn != 1 {
		v.add(Unfair, "%s was drawn %d times", d.ID, drawn)
	}
	for _, e := range order {
		if e.Won != won[e.User] {
			v.add(Untrue, "%s is listed as winning %q, and the events say %q", e.User, e.Won, won[e.User])
		}
	}
	for _, sku := range d.SKUs {
		if due := next(sku); onSale[sku] > 0 && due.User != "" {
			v.add(Stranded, "%s never got one of the %d units of %s", due.User, onSale[sku], sku)
		}
	}
}
