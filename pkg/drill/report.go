package drill

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"cartq/pkg/client"
)

// Report is how a drill went.
type Report struct {
	// SKU is the product that shoppers and bots competed for.
	SKU   string `json:"sku"`
	Stock int    `json:"stock"`
	// Sold counts the requests for it that were told they succeeded, and Held
	// the units that the server had in carts at the end.
	Sold int `json:"sold"`
	Held int `json:"held"`
	// OK says that nothing was oversold and that every answer was true.
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`

	Seconds     float64  `json:"seconds"`
	Interrupted bool     `json:"interrupted"`
	Shoppers    Summary  `json:"shoppers"`
	Bots        Summary  `json:"bots"`
	Background  Summary  `json:"background"`
	BotSources  []string `json:"bot_sources"`
	// FirstError is the first failure to get an answer.
	FirstError string `json:"first_error,omitzero"`
}

// check compares what was told with the stock that the server ended with.
func (r *Report) check(stock client.Stock) {
	told := func(outcome Outcome) int { return r.Shoppers.Outcomes[outcome] + r.Bots.Outcomes[outcome] }
	problem := func(format string, args ...any) { r.Problems = append(r.Problems, fmt.Sprintf(format, args...)) }
	r.Sold, r.Held = told(Succeeded), int(stock.Held)
	if most := max(r.Sold, r.Held); most > r.Stock {
		problem("oversold: %d units went out of %d", most, r.Stock)
	}
	if r.Held < r.Sold || r.Held > r.Sold+told(Unknown) {
		problem("%d requests were told that they succeeded, but carts hold %d units", r.Sold, r.Held)
	}
	if refused := told(SoldOut) + told(SoldOutEarly); refused > 0 && stock.Available > 0 {
		problem("%d requests were told sold out, but %d units are left", refused, stock.Available)
	}
	r.OK = len(r.Problems) == 0
}

// String lays the report out for a terminal.
func (r Report) String() string {
	var text strings.Builder
	ending := "ran for"
	if r.Interrupted {
		ending = "was interrupted after"
	}
	fmt.Fprintf(&text, "The drill on %s %s %.1f s.\n\n", r.SKU, ending, r.Seconds)

	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\trequests\tp50 ms\tp90 ms\tp99 ms\tmax ms\toutcomes")
	line := func(name string, s Summary) {
		if l := s.Latency; s.Requests > 0 {
			fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.1f\t%.1f\t%s\n", name, s.Requests, l.P50, l.P90, l.P99, l.Max, s)
		}
	}
	line("shoppers", r.Shoppers)
	line("bots", r.Bots)
	line("background", r.Background)
	_ = table.Flush() // a strings.Builder cannot fail
	text.WriteString("\n")

	if r.FirstError != "" {
		fmt.Fprintf(&text, "Some calls got no answer. The first: %q\n", r.FirstError)
	}
	if r.OK {
		fmt.Fprintf(&text, "Nothing was oversold: %d of %d units sold, and carts held %d.\n", r.Sold, r.Stock, r.Held)
	}
	for _, problem := range r.Problems {
		fmt.Fprintf(&text, "FAILED: %s\n", problem)
	}
	return text.String()
}

// String lists the outcomes, commonest first.
func (s Summary) String() string {
	commonestFirst := func(a, b Outcome) int { return cmp.Or(s.Outcomes[b]-s.Outcomes[a], cmp.Compare(a, b)) }
	var parts []string
	for _, outcome := range slices.SortedFunc(maps.Keys(s.Outcomes), commonestFirst) {
		parts = append(parts, fmt.Sprintf("%d %s", s.Outcomes[outcome], outcome))
	}
	return strings.Join(parts, ", ")
}
