package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func (res result) save(dir string) error {
	data, err := json.Marshal(res, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, res.Scenario+".json"), append(data, '\n'), 0o600)
}

// loadResults returns the latest result of each scenario, and names those that have none.
func loadResults(dir string) (results []result, missing []string, err error) {
	for _, s := range scenarios {
		path := filepath.Join(dir, s.name+".json")
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, "`"+s.name+"`")
			continue
		}
		var res result
		if err == nil {
			err = json.Unmarshal(data, &res)
		}
		if err == nil && res.Version != resultVersion {
			err = fmt.Errorf("its version is %d, not %d; run the scenario again", res.Version, resultVersion)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", path, err)
		}
		results = append(results, res)
	}
	return results, missing, nil
}

// writeReport draws the chart, and rewrites the marked parts of the pages.
func writeReport(resultsDir, docsDir string) error {
	results, missing, err := loadResults(resultsDir)
	if err != nil {
		return err
	}
	for _, part := range []struct{ page, name, text string }{
		{"performance.md", "conditions", conditions(results, missing)},
		{"performance.md", "comparison", rowTable(results, true)},
		{"performance.md", "cost", costTables(results)},
		{"performance-load.md", "promises", rowTable(results, false)},
		{"performance-calls.md", "calls", timingTable(results)},
	} {
		if err := replacePart(filepath.Join(docsDir, part.page), part.name, part.text); err != nil {
			return err
		}
	}
	var charted []row
	for _, res := range results {
		for _, r := range res.Rows {
			if isComparison(res.Scenario) && r.Unit == perSecond {
				charted = append(charted, r)
			}
		}
	}
	return os.WriteFile(filepath.Join(docsDir, "performance.svg"), []byte(chart(charted)), 0o600)
}

func isComparison(name string) bool {
	return slices.ContainsFunc(comparisons, func(s scenario) bool { return s.name == name })
}

func replacePart(path, name, text string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	start, end := "<!-- bench:"+name+" -->\n", "<!-- /bench:"+name+" -->"
	before, rest, started := strings.Cut(string(page), start)
	_, after, ended := strings.Cut(rest, end)
	if !started || !ended {
		return fmt.Errorf("%s: the markers of the part %q are missing", path, name)
	}
	return os.WriteFile(path, []byte(before+start+text+end+after), 0o600)
}

// conditions says how the results were taken, naming scenarios only if they differ in that.
func conditions(results []result, missing []string) string {
	var order []string
	scenariosUnder := map[string][]string{}
	for _, res := range results {
		how := fmt.Sprintf("on %s with `go run ./bench %s`, on %s", res.Date, res.Settings, res.Machine)
		if scenariosUnder[how] == nil {
			order = append(order, how)
		}
		scenariosUnder[how] = append(scenariosUnder[how], "`"+res.Scenario+"`")
	}
	var text strings.Builder
	for _, how := range order {
		if len(order) > 1 {
			how += ": " + strings.Join(scenariosUnder[how], ", ")
		}
		fmt.Fprintf(&text, "Measured %s.\n", how)
	}
	if len(missing) > 0 {
		fmt.Fprintf(&text, "Not measured: %s.\n", strings.Join(missing, ", "))
	}
	return text.String()
}

func rowTable(results []result, ofComparisons bool) string {
	lines := [][]string{{"Scenario", "Work", "cartq", "Beside it", "Must", "Goal"}}
	for _, res := range results {
		for _, r := range res.Rows {
			if isComparison(res.Scenario) == ofComparisons {
				lines = append(lines, append([]string{"`" + res.Scenario + "`"}, r.cells()...))
			}
		}
	}
	return table(lines)
}

// timingTable has a line per call, and two columns per scenario that timed them.
func timingTable(results []result) string {
	lines := [][]string{{"Call"}}
	for _, res := range results {
		if len(res.Timings) == 0 {
			continue
		}
		column := len(lines[0])
		lines[0] = append(lines[0], "`"+res.Scenario+"`, small", "large")
		for _, t := range res.Timings {
			i := slices.IndexFunc(lines, func(line []string) bool { return line[0] == t.Call })
			if i < 0 {
				i, lines = len(lines), append(lines, []string{t.Call})
			}
			lines[i] = append(append(lines[i], make([]string, column-len(lines[i]))...), number(t.SmallMS), number(t.LargeMS))
		}
	}
	return table(lines)
}

// table lays out a Markdown table whose first line is the header.
func table(lines [][]string) string {
	var text strings.Builder
	for i, line := range lines {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(line, " | "))
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(line)) + "|\n")
		}
	}
	return text.String()
}
