package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// pricedRate is the arrival rate at which usage is measured for the cost tables.
const pricedRate = 1000

// List prices in us-east-1, in US dollars.
const (
	writeUnitsPerMillion   = 0.625
	readUnitsPerMillion    = 0.125
	payloadUnitsPerMillion = 0.014
	shardHour              = 0.015
)

// What a shard takes a second, and the step in which records are billed.
const shardBytes, shardRecords, payloadUnitBytes = 1_000_000, 1000, 25 << 10

// awsUsage is what some requests used, in the units that AWS bills.
type awsUsage struct {
	Requests     int            `json:"requests"`
	Calls        map[string]int `json:"calls"`
	Writes       int            `json:"writes"`
	IndexWrites  int            `json:"index_writes"`
	Reads        int            `json:"reads"`
	Records      int            `json:"records"`
	RecordBytes  int            `json:"record_bytes"`
	PayloadUnits int            `json:"payload_units"`
}

func (u awsUsage) each(total int) float64 { return float64(total) / float64(u.Requests) }

func (u awsUsage) calls() (total int) {
	for _, count := range u.Calls {
		total += count
	}
	return total
}

// awsMeter works out usage from the calls that it is shown. An item counts as one
// unit: status items are under 1 KB, and are read consistently.
type awsMeter struct {
	mu   sync.Mutex
	used awsUsage
}

func (m *awsMeter) count(operation string, body []byte) {
	var put struct{ Records []struct{ Data []byte } }
	if operation == "PutRecords" {
		_ = json.Unmarshal(body, &put) // the emulator refuses what does not parse, which fails the run
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	u := &m.used
	if u.Calls == nil {
		u.Calls = map[string]int{}
	}
	u.Calls[operation]++
	switch operation {
	case "PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem":
		u.Writes += max(1, bytes.Count(body, []byte(`"PutRequest"`)))
		u.IndexWrites += bytes.Count(body, []byte("indexed_source"))
	case "GetItem", "Query", "Scan", "BatchGetItem":
		u.Reads += max(1, bytes.Count(body, []byte(`"id":`)))
	}
	for _, record := range put.Records {
		u.Records++
		u.RecordBytes += len(record.Data)
		u.PayloadUnits += (len(record.Data) + payloadUnitBytes - 1) / payloadUnitBytes
	}
}

// take returns the usage since the last take.
func (m *awsMeter) take() (used awsUsage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	used, m.used = m.used, awsUsage{}
	return used
}

func costTables(results []result) string {
	i := slices.IndexFunc(results, func(res result) bool { return res.AWS != nil })
	if i < 0 {
		return "Not measured.\n"
	}
	u := *results[i].AWS
	var calls []string
	for _, operation := range slices.SortedFunc(maps.Keys(u.Calls), func(a, b string) int { return cmp.Or(u.Calls[b]-u.Calls[a], cmp.Compare(a, b)) }) {
		calls = append(calls, fmt.Sprintf("%.3f %s", u.each(u.Calls[operation]), operation))
	}
	costs, perMillion := u.costs()
	return fmt.Sprintf("At %s requests/s, a request took %s bytes of a stream and %s calls: %s.\n\n%s\n%s",
		number(pricedRate), number(u.each(u.RecordBytes)), number(u.each(u.calls())), strings.Join(calls, ", "),
		table(costs), table(u.capacity(perMillion)))
}

func (u awsUsage) costs() (lines [][]string, perMillion float64) {
	lines = [][]string{{"Billed for", "Per request", "Price of a million", "Cost of a million requests"}}
	for _, item := range []struct {
		name  string
		units int
		price float64
	}{
		{"DynamoDB write units, tables", u.Writes, writeUnitsPerMillion},
		{"DynamoDB write units, source index", u.IndexWrites, writeUnitsPerMillion},
		{"DynamoDB read units", u.Reads, readUnitsPerMillion},
		{"Kinesis PUT payload units", u.PayloadUnits, payloadUnitsPerMillion},
	} {
		cost := u.each(item.units) * item.price
		perMillion += cost
		lines = append(lines, []string{item.name, number(u.each(item.units)), fmt.Sprintf("$%.3f", item.price), fmt.Sprintf("$%.2f", cost)})
	}
	return append(lines, []string{"**Total**", "", "", fmt.Sprintf("**$%.2f**", perMillion)}), perMillion
}

func (u awsUsage) capacity(perMillion float64) [][]string {
	lines := [][]string{{
		"Accepted requests/s", "Shards, if full", "Table write units/s", "Index write units/s", "Read units/s",
		fmt.Sprintf("An hour, with shards at $%.3f", shardHour),
	}}
	for _, rate := range []float64{1000, 10_000, 100_000} {
		shards := math.Ceil(rate * max(u.each(u.RecordBytes)/shardBytes, u.each(u.Records)/shardRecords))
		lines = append(lines, []string{
			number(rate), number(shards), number(rate * u.each(u.Writes)), number(rate * u.each(u.IndexWrites)), number(rate * u.each(u.Reads)),
			"$" + number(rate*3600/1e6*perMillion+shards*shardHour),
		})
	}
	return lines
}
