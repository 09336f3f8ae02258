package cassandra

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// firstEntry is the ID in the head of a new store. No entry is stored under it.
const firstEntry = "first"

// pieceBytes is how much of an entry one row holds, so that no entry is too large to write.
const pieceBytes = 512 << 10

// entry is what one commit wrote. It never changes.
type entry struct {
	number int64
	// id tells it from entries that lost the race for its number, and previous is the ID of the one before.
	id, previous string
	marks        marks
	writes       rows
	bytes        int
}

// marks is the few values that every entry carries.
type marks struct {
	// These are event IDs.
	LastEvent  int64 `json:"last_event"`
	Trimmed    int64 `json:"trimmed"`
	Summarized int64 `json:"summarized"`
	// NewestOutcome is the latest time, in milliseconds, at which a decided request was accepted.
	NewestOutcome int64 `json:"newest_outcome"`
	// TableID is the database's ID for cartq_head, which a restored copy does not share.
	TableID string `json:"table_id"`
}

func entryPartition(number int64) row { return row{table: entries, part: stamp(number)} }

// pieces returns the rows of the log that hold the entry.
func (e *entry) pieces() (rows, error) {
	header, err := json.Marshal(e.marks)
	packed := pack(make([]byte, 0, e.bytes), e.previous, string(header))
	for r, value := range e.writes {
		packed = pack(packed, string(rune(r.table)), r.part, r.name, value)
	}
	pieces := rows{}
	for piece := range slices.Chunk(pack(nil, string(packed)), pieceBytes) { // the length shows a missing piece
		pieces[row{entries, stamp(e.number), e.id + stamp(int64(len(pieces)))}] = string(piece)
	}
	return pieces, err
}

// joinPieces undoes pieces.
func joinPieces(number int64, id string, pieces rows) (*entry, error) {
	var packed strings.Builder
	for _, r := range slices.SortedFunc(maps.Keys(pieces), func(a, b row) int { return strings.Compare(a.name, b.name) }) {
		packed.WriteString(pieces[r])
	}
	texts := unpack(strings.Join(unpack(packed.String()), ""))
	e := &entry{number: number, id: id, writes: make(rows, len(texts)/4), bytes: packed.Len()}
	if len(texts)%4 != 2 || json.Unmarshal([]byte(texts[1]), &e.marks) != nil {
		return nil, fmt.Errorf("entry %d is missing from cartq_log, or unreadable", number)
	}
	e.previous = texts[0]
	for write := range slices.Chunk(texts[2:], 4) {
		e.writes[row{table(write[0][0]), write[1], write[2]}] = write[3]
	}
	return e, nil
}
