package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// resultVersion is the format of a saved result.
const resultVersion = 1

// result is what one run of one scenario measured.
type result struct {
	Version  int       `json:"version"`
	Scenario string    `json:"scenario"`
	Date     string    `json:"date"`
	Settings string    `json:"settings"`
	Machine  string    `json:"machine"`
	Rows     []row     `json:"rows,omitzero"`
	Timings  []timing  `json:"timings,omitzero"`
	AWS      *awsUsage `json:"aws,omitzero"`
}

// row is one figure of cartq's, with what it is compared to and held to.
type row struct {
	Work   string   `json:"work"`
	Unit   string   `json:"unit"`
	Cartq  samples  `json:"cartq"`
	Beside []series `json:"beside,omitzero"`
	Must   []target `json:"must,omitzero"`
	Goal   []target `json:"goal,omitzero"`
}

// perSecond is the unit of the rows that are charted.
const perSecond = "requests/s"

// series is a peer's figure, or cartq's own under other conditions.
type series struct {
	Name    string  `json:"name"`
	Note    string  `json:"note,omitzero"`
	Samples samples `json:"samples"`
}

// samples holds one figure per round.
type samples []float64

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// String gives the median, and the range when there is one.
func (s samples) String() string {
	if slices.Min(s) == slices.Max(s) {
		return number(s[0])
	}
	return fmt.Sprintf("%s (%s–%s)", number(s.median()), number(slices.Min(s)), number(slices.Max(s)))
}

// number keeps three significant digits, and all of a whole part.
func number(x float64) string {
	if math.Abs(x) >= 100 {
		return humanize.Comma(int64(math.Round(x)))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// over gives each round's ratio to the other's figure of the same round.
func (s samples) over(other samples) (ratios samples) {
	for i := range s {
		ratios = append(ratios, s[i]/other[i])
	}
	return ratios
}

// target bounds cartq's median or, with Of, the median of its ratios to the series of that name.
type target struct {
	Relation string  `json:"relation"`
	Value    float64 `json:"value"`
	Of       string  `json:"of,omitzero"`
}

func atLeast(value float64) target { return target{Relation: "≥", Value: value} }
func atMost(value float64) target  { return target{Relation: "≤", Value: value} }
func exactly(value float64) target { return target{Relation: "=", Value: value} }

func (t target) times(name string) target {
	t.Of = name
	return t
}

func all(targets ...target) []target { return targets }

// judge words a target, and says whether the row meets it.
func (r row) judge(t target) (text string, met bool) {
	got, text := r.Cartq.median(), t.Relation+" "+number(t.Value)
	if t.Of != "" {
		i := slices.IndexFunc(r.Beside, func(s series) bool { return s.Name == t.Of })
		if i < 0 {
			return text + "× " + t.Of + ": not run", true
		}
		got = r.Cartq.over(r.Beside[i].Samples).median()
		text += fmt.Sprintf("× %s: %s×", t.Of, number(got))
	} else {
		text += ":"
	}
	order := cmp.Compare(got, t.Value)
	if order == 0 || (order > 0 && t.Relation == "≥") || (order < 0 && t.Relation == "≤") {
		return text + " met", true
	}
	return text + " **missed**", false
}

func (r row) verdict(targets []target) (text string, met bool) {
	var texts []string
	met = true
	for _, t := range targets {
		text, ok := r.judge(t)
		texts, met = append(texts, text), met && ok
	}
	return strings.Join(texts, "; "), met
}

func (r row) missesMust() bool {
	_, met := r.verdict(r.Must)
	return !met
}

// cells gives the row's columns: work, cartq, beside, must and goal.
func (r row) cells() []string {
	var beside []string
	for _, s := range r.Beside {
		beside = append(beside, strings.TrimSpace(s.Name+" "+s.Note)+": "+s.Samples.String())
	}
	must, _ := r.verdict(r.Must)
	goal, _ := r.verdict(r.Goal)
	return []string{r.Work, strings.TrimSpace(r.Cartq.String() + " " + r.Unit), strings.Join(beside, "; "), must, goal}
}

// String is the row as a terminal shows it.
func (r row) String() string {
	cells := r.cells()
	text := cells[0] + "\n"
	for i, label := range []string{"cartq", "beside", "must", "goal"} {
		if cell := cells[i+1]; cell != "" {
			text += fmt.Sprintf("  %-7s%s\n", label, strings.ReplaceAll(cell, "**missed**", "MISSED"))
		}
	}
	return text
}

// timing is how long one call takes on a small input and on a large one.
type timing struct {
	Call    string  `json:"call"`
	SmallMS float64 `json:"small_ms"`
	LargeMS float64 `json:"large_ms"`
}
