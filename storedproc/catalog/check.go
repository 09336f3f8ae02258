package catalog

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// maxFaultsListed is enough to show a pattern, and still fits on a screen.
const maxFaultsListed = 10

// check reports the rows that are wrong, one on a line.
func (f *File) check() error {
	var faults []string
	var count int
	var row Row
	repeats := f.findRepeats()
	for line, cells := range f.cells.all() {
		row = Row{Line: line}
		if err := f.checkRow(cells, &row, repeats); err != nil {
			if count++; count <= maxFaultsListed {
				faults = append(faults, err.Error())
			}
		}
	}
	if count > len(faults) {
		faults = append(faults, fmt.Sprintf("and %d more", count-len(faults)))
	}
	if count > 0 {
		return refuse("%s", strings.Join(faults, "\n"))
	}
	return nil
}

func (f *File) checkRow(cells []string, row *Row, repeats repeats) error {
	if err := f.parse(cells, row); err != nil {
		return err
	}
	if err := row.Check(); err != nil {
		field, _, _ := strings.Cut(err.Error(), " ")
		return f.header.known[max(f.header.find(field), 0)].refuse(row.Line, "%s", err)
	}
	if first := repeats.firstLine(row); first != row.Line {
		return f.header.known[f.header.find(skuColumn)].refuse(row.Line,
			"sku %s is also on line %d; give each product one row", excerpt(row.SKU), first)
	}
	return nil
}

// repeats remembers only the SKUs whose hash occurs twice. A map of them all
// would take more memory than the file.
type repeats struct {
	seed     maphash.Seed
	suspects []uint64 // sorted
	lines    map[string]int
}

func (f *File) findRepeats() repeats {
	found := repeats{seed: maphash.MakeSeed(), lines: map[string]int{}}
	hashes := make([]uint64, 0, f.Len())
	sku := f.header.find(skuColumn)
	for _, cells := range f.cells.all() {
		hashes = append(hashes, maphash.String(found.seed, unguard(cells[sku])))
	}
	slices.Sort(hashes)
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			found.suspects = append(found.suspects, hashes[i])
		}
	}
	return found
}

// firstLine is the line of the first row, of those it was given, with row's SKU.
func (r repeats) firstLine(row *Row) int {
	if _, suspect := slices.BinarySearch(r.suspects, maphash.String(r.seed, row.SKU)); !suspect {
		return row.Line
	}
	if _, seen := r.lines[row.SKU]; !seen {
		r.lines[strings.Clone(row.SKU)] = row.Line
	}
	return r.lines[row.SKU]
}
