package cassandra

import (
	"crypto/rand"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"

	"cartq/storedproc/store"
)

// list names a sorted map of texts. It is a B-tree whose pages are rows, and its root has its name.
// Clustering rows would leave a tombstone for each item that goes, in the way of every later scan.
type list string

func (l list) root() row { return record("list/" + string(l)) }

// afterAll sorts after every key.
const afterAll = "\xff"

type item struct{ key, value string }

// edit puts an item in a list, or takes it out.
type edit struct {
	item
	remove bool
}

func (t *tx) edit(l list, e edit) {
	if t.edits[l] == nil {
		t.edits[l] = map[string]edit{}
	}
	t.edits[l][e.key] = e
}

func (t *tx) insert(l list, key, value string) { t.edit(l, edit{item: item{key, value}}) }
func (t *tx) remove(l list, key string)        { t.edit(l, edit{item{key: key}, true}) }

// scan goes through the items from a key on or, backwards, through those before it.
func (t *tx) scan(l list, from string, backwards bool) iter.Seq[item] {
	t.flushLists([]list{l})
	return func(yield func(item) bool) { t.walk(l.root(), from, backwards, yield) }
}

func (t *tx) walk(at row, from string, backwards bool, yield func(item) bool) (more bool) {
	p := t.page(at)
	start := sort.Search(len(p.items), func(i int) bool { return p.items[i].key >= from })
	end := start
	if p.branch {
		start = p.linkTo(from)
		end = start + 1
	}
	items := p.items[start:]
	if backwards {
		items = p.items[:end]
		slices.Reverse(items)
	}
	if !p.branch {
		return !slices.ContainsFunc(items, func(each item) bool { return !yield(each) })
	}
	for link := range fetched(t, slices.Values(items), item.page) {
		if !t.walk(link.page(), from, backwards, yield) {
			return false
		}
	}
	return t.err == nil
}

// flush turns all edits into writes.
func (t *tx) flush() { t.flushLists(slices.Collect(maps.Keys(t.edits))) }

func (t *tx) flushLists(lists []list) {
	roots := map[row][]edit{}
	for _, l := range lists {
		if len(t.edits[l]) > 0 {
			roots[l.root()] = slices.SortedFunc(maps.Values(t.edits[l]), func(a, b edit) int { return strings.Compare(a.key, b.key) })
			delete(t.edits, l)
		}
	}
	t.fetchPages(roots)
	for root, edits := range roots {
		p := t.edited(root, edits)
		for len(p.split()) > 1 {
			p = page{branch: true, items: t.putPages(item{value: rand.Text()}, p)}
		}
		t.putPage(root, p)
	}
}

// fetchPages reads all the pages that edits will reach, a level at a time.
func (t *tx) fetchPages(level map[row][]edit) {
	for len(level) > 0 {
		t.fetch(slices.Collect(maps.Keys(level))...)
		below := map[row][]edit{}
		for at, edits := range level {
			p := t.page(at)
			for i, own := range p.share(edits) {
				below[p.items[i].page()] = own
			}
		}
		level = below
	}
}

// edited returns a page after sorted edits. It writes the pages below it.
func (t *tx) edited(at row, edits []edit) page {
	p := t.page(at)
	if !p.branch {
		return page{items: merge(p.items, edits)}
	}
	var links []item
	shares := p.share(edits)
	for i, link := range p.items {
		if shares[i] == nil {
			links = append(links, link)
		} else {
			links = append(links, t.putPages(link, t.edited(link.page(), shares[i]))...)
		}
	}
	return page{branch: true, items: links}
}

// putPages writes a page in a link's place, and returns the links that replace it:
// none if the page is empty, and several if it had to be split.
func (t *tx) putPages(link item, p page) (links []item) {
	if len(p.items) == 0 {
		t.putPage(link.page(), p)
	}
	for i, part := range p.split() {
		if i > 0 {
			link = item{part.items[0].key, rand.Text()}
		}
		t.putPage(link.page(), part)
		links = append(links, link)
	}
	return links
}

func (t *tx) putPage(at row, p page) {
	encoded := p.encode()
	if old, _ := t.known(at); encoded != old {
		t.put(at, encoded)
	}
}

func (t *tx) page(at row) page {
	p, ok := decodePage(t.get(at))
	if !ok {
		t.fail(fmt.Errorf("the record %q %w", at.part, store.ErrUnreadable))
	}
	return p
}
