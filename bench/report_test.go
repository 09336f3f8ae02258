package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cartq/bench/peer"
)

func TestARowIsJudgedOnItsPairedRounds(t *testing.T) {
	r := row{Cartq: samples{10, 300, 30}, Beside: []series{{Name: "B", Samples: samples{10, 200, 5}}}}
	for target, want := range map[target]string{
		atLeast(1.5).times("B"): "≥ 1.5× B: 1.5× met",
		atLeast(2).times("B"):   "≥ 2× B: 1.5× **missed**",
		atMost(1).times("B"):    "≤ 1× B: 1.5× **missed**",
		atMost(31):              "≤ 31: met",
		exactly(29):             "= 29: **missed**",
	} {
		r.Must = all(atLeast(0), target)
		if got, _ := r.judge(target); got != want || r.missesMust() != strings.Contains(want, "missed") {
			t.Errorf("got %q and missed = %v, want %q", got, r.missesMust(), want)
		}
	}
}

func TestReportMergesRunsIntoThePublishedPage(t *testing.T) {
	results, docs := t.TempDir(), t.TempDir()
	read := func(dir string) (text string) {
		for _, name := range []string{"performance.md", "performance-calls.md", "performance-load.md"} {
			page := must(os.ReadFile(filepath.Join(dir, name)))
			check(os.WriteFile(filepath.Join(docs, name), page, 0o600))
			text += string(page)
		}
		return text
	}
	read("../docs")
	for _, res := range []result{
		{Scenario: "hot", Machine: "one machine", Rows: []row{{Work: "a < b", Unit: perSecond, Cartq: samples{1000, 3000, 2000}}}},
		{Scenario: "wide", Machine: "another", Timings: []timing{{"`Cart`", 0.25, 12.34}}},
		{Scenario: "split-calls", AWS: &awsUsage{Requests: 10, Writes: 30, IndexWrites: 10, Reads: 40, Records: 1, RecordBytes: 3000}},
	} {
		res.Version = resultVersion
		check(res.save(results))
	}
	check(writeReport(results, docs))
	page := read(docs)
	for _, want := range []string{
		"| `hot` | a < b | 2,000 (1,000–3,000) requests/s |", "on one machine: `hot`.", "Not measured: `client`,",
		"| `Cart` | 0.25 | 12.3 |", "**$3.00**", "| 10,000 | 3 | 30,000 | 10,000 | 40,000 | $108 |",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	check(writeReport(results, docs))
	if read(docs) != page {
		t.Error("a second report changed the page")
	}
	var svg struct {
		Texts []string `xml:"text"`
	}
	check(xml.Unmarshal(must(os.ReadFile(filepath.Join(docs, "performance.svg"))), &svg))
	if got := strings.Join(svg.Texts, "|"); got != "a < b (requests/s)|cartq|2,000" {
		t.Errorf("the chart says %q", got)
	}
}

func TestMeterCountsItemsNotCalls(t *testing.T) {
	var meter awsMeter
	meter.count("PutItem", []byte(`{"Item":{"id":{"S":"a"}}}`))
	meter.count("BatchWriteItem", []byte(`{"t":[{"PutRequest":{"indexed_source":{}}},{"PutRequest":{}}]}`))
	meter.count("BatchGetItem", []byte(`{"Keys":[{"id":{"S":"a"}},{"id":{"S":"b"}}]}`))
	meter.count("PutRecords", []byte(`{"Records":[{"Data":"YWJj"},{"Data":"YQ=="}]}`))
	got := meter.take()
	if got.calls() != 4 || got.Writes != 3 || got.IndexWrites != 1 || got.Reads != 2 || got.RecordBytes != 4 || got.PayloadUnits != 2 {
		t.Errorf("got %+v", got)
	}
	if left := meter.take(); left.calls() != 0 {
		t.Errorf("%+v was counted twice", left)
	}
}

func TestTheSkewedChoiceStaysInTheCatalogAndFavoursItsFirst(t *testing.T) {
	w := workload{peer.Catalog{Prefix: "item", Count: 10}}
	picks := map[string]int{}
	for range 10_000 {
		picks[w.pick()]++
	}
	// The first has a chance of ln 2 / ln 11, or 29%; this margin is 20 deviations.
	if first := picks[w.SKU(0)]; len(picks) != w.Count || first < 2000 || first > 3800 {
		t.Errorf("got %v", picks)
	}
}
