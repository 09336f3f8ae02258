// Package draworder puts the entries of a draw in the order that its seed gives them.
// That order is published in docs/draws.md, so it must never change.
package draworder

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"iter"
	"slices"
	"strings"
)

// NewSeed returns 64 random hex digits.
func NewSeed() string {
	var random [32]byte
	_, _ = rand.Read(random[:]) // never fails
	return hex.EncodeToString(random[:])
}

// SeedHash is what a draw shows in the place of its seed until it is drawn.
func SeedHash(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return hex.EncodeToString(sum[:])
}

// Order collects the entries that were made before the draw, each as a T.
type Order[T any] struct {
	mac     hash.Hash
	buffer  []byte
	entries []entry[T]
}

type entry[T any] struct {
	source       string
	pick, ticket digest
	unpicked     bool
	value        T
}

// digest is the first half of an HMAC, which orders any number of entries as the whole does.
type digest = [16]byte

// Place is where an entry stands: those that were picked come first, and then the lower ticket.
type Place struct {
	Picked bool
	// Ticket is the first eight bytes of the entry's ticket.
	Ticket uint64
}

// New returns an Order with room for a number of entries.
func New[T any](seed string, room int) *Order[T] {
	return &Order[T]{mac: hmac.New(sha256.New, []byte(seed)), entries: make([]entry[T], 0, room)}
}

func (o *Order[T]) digest(label, userID string) digest {
	o.buffer = append(append(o.buffer[:0], label...), userID...)
	o.mac.Reset()
	o.mac.Write(o.buffer)
	o.buffer = o.mac.Sum(o.buffer[:0])
	return digest(o.buffer)
}

// Ticket is the Place.Ticket that a user's entry gets.
func (o *Order[T]) Ticket(userID string) uint64 {
	ticket := o.digest("ticket:", userID)
	return binary.BigEndian.Uint64(ticket[:])
}

// Add adds an entry. One that left before the draw takes none of its source's picks.
func (o *Order[T]) Add(userID, source string, leftBeforeDraw bool, value T) {
	o.entries = append(o.entries, entry[T]{source, o.digest("pick:", userID), o.digest("ticket:", userID), leftBeforeDraw, value})
}

// Sorted picks up to perSource entries of each source, and returns all in order. Call it once.
func (o *Order[T]) Sorted(perSource int64) iter.Seq2[Place, T] {
	slices.SortFunc(o.entries, func(a, b entry[T]) int {
		return cmp.Or(strings.Compare(a.source, b.source), bytes.Compare(a.pick[:], b.pick[:]))
	})
	var picks int64
	for i := range o.entries {
		e := &o.entries[i]
		if i > 0 && e.source != o.entries[i-1].source {
			picks = 0
		}
		if e.unpicked = e.unpicked || picks == perSource; !e.unpicked {
			picks++
		}
	}
	slices.SortFunc(o.entries, func(a, b entry[T]) int { return bytes.Compare(a.ticket[:], b.ticket[:]) })
	return func(yield func(Place, T) bool) {
		for _, picked := range []bool{true, false} {
			for _, e := range o.entries {
				if e.unpicked != picked && !yield(Place{picked, binary.BigEndian.Uint64(e.ticket[:])}, e.value) {
					return
				}
			}
		}
	}
}
