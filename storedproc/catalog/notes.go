package catalog

import (
	"cmp"
	"fmt"
	"slices"
)

// maxListed bounds each list in an answer.
const maxListed = 1000

// note is a fault or a warning about a line of the file.
type note struct {
	line int
	text string
}

func lineNote(line int, format string, args ...any) note {
	return note{line, fmt.Sprintf("line %d: ", line) + fmt.Sprintf(format, args...)}
}

// notes counts what it is given in any order, and keeps what comes first in the file.
type notes struct {
	kept  []note
	count int
}

func (n *notes) add(more ...note) {
	n.kept, n.count = append(n.kept, more...), n.count+len(more)
	if len(n.kept) > 2*maxListed {
		n.trim()
	}
}

func (n *notes) trim() {
	slices.SortStableFunc(n.kept, func(a, b note) int { return cmp.Compare(a.line, b.line) })
	n.kept = n.kept[:min(len(n.kept), maxListed)]
}

func (n *notes) clone() notes { return notes{slices.Clone(n.kept), n.count} }

// list puts prefix before each note.
func (n *notes) list(prefix string) (texts []string) {
	n.trim()
	for _, note := range n.kept {
		texts = append(texts, prefix+note.text)
	}
	if n.count > len(texts) {
		texts = append(texts, fmt.Sprintf("and %d more", n.count-len(texts)))
	}
	return texts
}
