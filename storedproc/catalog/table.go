package catalog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
)

// record is the cells of one row, by field. The first is a table's key.
type record [fieldCount]cell

// cell is a text and its place in the file. Positions are counted from 0.
type cell struct {
	text           string
	line, position int
}

func (c cell) note(format string, args ...any) note {
	return note{c.line, fmt.Sprintf("line %d, column %d: ", c.line, c.position+1) + fmt.Sprintf(format, args...)}
}

// blockBytes lets a table grow without ever being copied.
const blockBytes = 1 << 20

// table holds records at about three bytes of overhead a cell, where parsed
// rows would take some 300 bytes each. A record is its key, its line, and the
// field, position and length of each cell that has text, then those texts.
type table struct {
	blocks [][]byte
	// starts has each record's block times blockBytes, plus its offset there.
	starts    []uint32
	textBytes int
	scratch   []byte
}

func (t *table) len() int { return len(t.starts) }

func (t *table) append(r *record) {
	key := r[0]
	packed := append(appendNumbers(t.scratch[:0], len(key.text)), key.text...)
	packed = appendNumbers(packed, key.line, key.position)
	for field := 1; field < len(r); field++ {
		if c := &r[field]; c.text != "" {
			packed = appendNumbers(packed, field, c.position, len(c.text))
		}
	}
	packed = appendNumbers(packed, 0)
	for field := 1; field < len(r); field++ {
		packed = append(packed, r[field].text...)
		t.textBytes += len(r[field].text)
	}
	t.scratch, t.textBytes = packed, t.textBytes+len(key.text)

	last := len(t.blocks) - 1
	if last < 0 || len(t.blocks[last])+len(packed) > blockBytes {
		t.blocks, last = append(t.blocks, make([]byte, 0, blockBytes)), last+1
	}
	t.starts = append(t.starts, uint32(last*blockBytes+len(t.blocks[last])))
	t.blocks[last] = append(t.blocks[last], packed...)
}

// cutKey splits the record at start into its key and what follows.
func (t *table) cutKey(start uint32) (key, rest []byte) {
	rest = t.blocks[start/blockBytes][start%blockBytes:]
	size := takeNumber(&rest)
	return rest[:size], rest[size:]
}

func (t *table) key(start uint32) []byte {
	key, _ := t.cutKey(start)
	return key
}

// sort orders the records by key, and then as they came.
func (t *table) sort() {
	slices.SortFunc(t.starts, func(a, b uint32) int { return cmp.Or(bytes.Compare(t.key(a), t.key(b)), cmp.Compare(a, b)) })
}

// find returns the index in a sorted table of the first record with a key.
func (t *table) find(key string) (int, bool) {
	return slices.BinarySearchFunc(t.starts, []byte(key), func(start uint32, key []byte) int { return bytes.Compare(t.key(start), key) })
}

// hasKey reports whether there is an ith record, and it has the key.
func (t *table) hasKey(i int, key string) bool {
	return i < t.len() && string(t.key(t.starts[i])) == key
}

// read fills r with the ith record. Its texts are copies, so keeping one does
// not keep a block alive.
func (t *table) read(i int, r *record) {
	key, rest := t.cutKey(t.starts[i])
	line := takeNumber(&rest)
	*r = record{{string(key), line, takeNumber(&rest)}}
	var sizes [fieldCount]int
	total := 0
	for field := takeNumber(&rest); field != 0; field = takeNumber(&rest) {
		r[field] = cell{line: line, position: takeNumber(&rest)}
		sizes[field] = takeNumber(&rest)
		total += sizes[field]
	}
	texts := string(rest[:total])
	for field := 1; field < len(r); field++ {
		r[field].text, texts = texts[:sizes[field]], texts[sizes[field]:]
	}
}

func appendNumbers(packed []byte, numbers ...int) []byte {
	for _, number := range numbers {
		packed = binary.AppendUvarint(packed, uint64(number))
	}
	return packed
}

func takeNumber(packed *[]byte) int {
	number, size := binary.Uvarint(*packed)
	*packed = (*packed)[size:]
	return int(number)
}
