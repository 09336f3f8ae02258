package wire

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// Locations is a product's units on hand by location, and {name: units} in JSON. It
// is not a map, so that a Stock or a Product can be compared with == and copied.
type Locations struct {
	// lines has a name, a tab and a number on each line, sorted. No name has a control character.
	lines string
}

// NewLocations returns the Locations that a map lists.
func NewLocations(units map[string]int64) Locations {
	var lines []byte
	for _, name := range slices.Sorted(maps.Keys(units)) {
		lines = append(append(lines, name...), '\t')
		lines = append(strconv.AppendInt(lines, units[name], 10), '\n')
	}
	return Locations{string(lines)}
}

// Units returns a new map of the units at each location.
func (l Locations) Units() map[string]int64 {
	units := make(map[string]int64, strings.Count(l.lines, "\n"))
	for line := range strings.Lines(l.lines) {
		name, number, _ := strings.Cut(line[:len(line)-1], "\t")
		units[name], _ = strconv.ParseInt(number, 10, 64) // NewLocations wrote it
	}
	return units
}

// IsZero reports whether there is no location.
func (l Locations) IsZero() bool { return l.lines == "" }

// MarshalJSON implements json.Marshaler.
func (l Locations) MarshalJSON() ([]byte, error) {
	return json.Marshal(l.Units(), json.Deterministic(true))
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *Locations) UnmarshalJSON(data []byte) error {
	var units map[string]int64
	err := json.Unmarshal(data, &units)
	*l = NewLocations(units)
	return err
}

// StockCounts is a batch of counts, with each location of a product at most once.
type StockCounts struct {
	Counts []ProductCount `json:"counts"`
	Reason string         `json:"reason,omitzero"`
}

// ProductCount is one count of a batch. Its fields are those of a StockCount.
type ProductCount struct {
	SKU            string `json:"sku"`
	Location       string `json:"location,omitzero"`
	OnHand         int64  `json:"on_hand"`
	ExpectedOnHand *int64 `json:"expected_on_hand,omitzero"`
}

// CountsResult says what became of a batch of counts.
type CountsResult struct {
	Applied   int             `json:"applied"`
	Conflicts []CountConflict `json:"conflicts"`
}

// CountConflict is a count that was not applied.
type CountConflict struct {
	SKU      string `json:"sku"`
	Location string `json:"location,omitzero"`
	// OnHand is what the location has, which is the ExpectedOnHand to try again with.
	OnHand int64 `json:"on_hand"`
	// Code and Detail are those of the problem that the count would have got alone.
	Code   string `json:"code"`
	Detail string `json:"detail"`
}
