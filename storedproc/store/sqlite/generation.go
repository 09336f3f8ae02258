package sqlite

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

// generation is each SKU's last record in a stretch of the journal. A nil one has no SKU.
//
// Its map holds no pointers. With strings in it, every collection would have hundreds
// of thousands to follow.
type generation struct {
	rows []string // of the journal
	// last has the place of each SKU's line, under the SKU's hash or the next that is free.
	last map[uint64]place
}

type place struct{ row, offset uint32 }

var skuSeed = maphash.MakeSeed()

func newGeneration(products int) *generation {
	return &generation{last: make(map[uint64]place, products)}
}

// add takes a row of the journal. Each of its lines is a SKU, a tab and the record.
func (g *generation) add(lines string) {
	at := place{row: uint32(len(g.rows))}
	g.rows = append(g.rows, lines)
	for line := range strings.Lines(lines) {
		sku, _, _ := strings.Cut(line, "\t")
		key, _, _ := g.find(sku)
		g.last[key], at.offset = at, at.offset+uint32(len(line))
	}
}

// find returns a SKU's record, and its key in last or else the one that it would get.
func (g *generation) find(sku string) (key uint64, record string, found bool) {
	for key = maphash.String(skuSeed, sku); g != nil; key++ {
		at, taken := g.last[key]
		if !taken {
			break
		}
		if owner, record := g.entryAt(at); owner == sku {
			return key, record, true
		}
	}
	return key, "", false
}

func (g *generation) has(sku string) bool {
	_, _, found := g.find(sku)
	return found
}

func (g *generation) entryAt(at place) (sku, record string) {
	line, _, _ := strings.Cut(g.rows[at.row][at.offset:], "\n")
	sku, record, _ = strings.Cut(line, "\t")
	return sku, record
}

// sorted returns the places of the entries, in SKU order.
func (g *generation) sorted() []place {
	type keyed struct {
		sku string
		at  place
	}
	entries := make([]keyed, 0, len(g.last))
	for _, at := range g.last {
		sku, _ := g.entryAt(at)
		entries = append(entries, keyed{sku, at})
	}
	slices.SortFunc(entries, func(a, b keyed) int { return strings.Compare(a.sku, b.sku) })
	places := make([]place, len(entries))
	for i, e := range entries {
		places[i] = e.at
	}
	return places
}

// latest returns a product's record from the first generation that has it, or else its
// row's. A deleted product's entry is empty.
func latest(sku, row string, generations ...*generation) string {
	for _, g := range generations {
		if _, record, found := g.find(sku); found {
			return cmp.Or(record, row)
		}
	}
	return row
}
