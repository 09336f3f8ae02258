package cassandra

import (
	"slices"
	"sort"
)

// pageBytes is about the largest that a page gets. A million items are then three or four levels deep.
const pageBytes = 8 << 10

// page is a node of a list's tree. A branch's items are links: each has the ID of the
// page for the keys from its own on, and the first also stands for all lower keys.
type page struct {
	branch bool
	items  []item
}

// page returns the row that a link points to.
func (link item) page() row { return record("page/" + link.value) }

const leafTag, branchTag = "leaf", "branch"

func (p page) encode() string {
	if len(p.items) == 0 {
		return ""
	}
	packed := pack(make([]byte, 0, pageBytes), leafTag)
	if p.branch {
		packed = pack(packed[:0], branchTag)
	}
	for _, each := range p.items {
		packed = pack(packed, each.key, each.value)
	}
	return string(packed)
}

func decodePage(stored string) (p page, ok bool) {
	texts := unpack(stored)
	if len(texts) < 3 || len(texts)%2 == 0 {
		return p, stored == ""
	}
	p = page{branch: texts[0] == branchTag, items: make([]item, 0, len(texts)/2)}
	for pair := range slices.Chunk(texts[1:], 2) {
		p.items = append(p.items, item{pair[0], pair[1]})
	}
	return p, true
}

// linkTo returns the place of the link under which a key belongs.
func (p page) linkTo(key string) int {
	return sort.Search(len(p.items)-1, func(i int) bool { return p.items[i+1].key > key })
}

// share deals edits out to a branch's links, by their places. A leaf has none.
func (p page) share(edits []edit) map[int][]edit {
	if !p.branch {
		return nil
	}
	shares := map[int][]edit{}
	for _, e := range edits {
		i := p.linkTo(e.key)
		shares[i] = append(shares[i], e)
	}
	return shares
}

// split cuts a page into parts of about the same length that are small enough.
func (p page) split() (parts []page) {
	bytes := 0
	for _, each := range p.items {
		bytes += len(each.key) + len(each.value)
	}
	count := bytes/pageBytes + 1
	for items := range slices.Chunk(p.items, max(2, (len(p.items)+count-1)/count)) {
		parts = append(parts, page{p.branch, items})
	}
	return parts
}

// merge applies sorted edits to sorted items.
func merge(items []item, edits []edit) []item {
	merged := make([]item, 0, len(items)+len(edits))
	for _, e := range edits {
		for ; len(items) > 0 && items[0].key <= e.key; items = items[1:] {
			if items[0].key != e.key {
				merged = append(merged, items[0])
			}
		}
		if !e.remove {
			merged = append(merged, e.item)
		}
	}
	return append(merged, items...)
}
