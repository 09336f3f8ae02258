package catalog

import (
	"encoding/binary"
	"iter"
)

// blockBytes lets a table grow without ever being copied.
const blockBytes = 1 << 20

// table holds rows of text at about a byte of overhead a cell, where parsed
// rows would take some 250 bytes each. A row is its line number and its cells'
// lengths as varints, then the cells.
type table struct {
	width, rows int
	blocks      [][]byte
}

func (t *table) append(line int, cells []string) {
	size := (1 + len(cells)) * binary.MaxVarintLen32
	for _, cell := range cells {
		size += len(cell)
	}
	last := len(t.blocks) - 1
	if last < 0 || len(t.blocks[last])+size > blockBytes {
		t.blocks, last = append(t.blocks, make([]byte, 0, blockBytes)), last+1
	}
	block := binary.AppendVarint(t.blocks[last], int64(line))
	for _, cell := range cells {
		block = binary.AppendVarint(block, int64(len(cell)))
	}
	for _, cell := range cells {
		block = append(block, cell...)
	}
	t.blocks[last] = block
	t.rows++
}

// all yields each row's line number and cells. It reuses the slice, but the
// strings are copies, so keeping one does not keep a block alive.
func (t *table) all() iter.Seq2[int, []string] {
	return func(yield func(int, []string) bool) {
		cells, ends := make([]string, t.width), make([]int, t.width+1)
		for _, block := range t.blocks {
			for len(block) > 0 {
				line := takeNumber(&block)
				for i := range cells {
					ends[i+1] = ends[i] + takeNumber(&block)
				}
				text := string(block[:ends[t.width]])
				block = block[len(text):]
				for i := range cells {
					cells[i] = text[ends[i]:ends[i+1]]
				}
				if !yield(line, cells) {
					return
				}
			}
		}
	}
}

func takeNumber(block *[]byte) int {
	number, size := binary.Varint(*block)
	*block = (*block)[size:]
	return int(number)
}
