package chaos

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"cartq/e2e/chaos/checker"
	"cartq/localstack"
)

// mutant is cartq with one safeguard taken out, which the checker must notice.
type mutant struct {
	name, file, text, replacement string
	faults                        []fault
	shows                         checker.Kind
}

var mutants = []mutant{{
	name:        "no-claim-condition",
	file:        "pkg/dynamo/statuses.go",
	text:        "#status = :queuing AND attribute_not_exists(timed_out_at)",
	replacement: "(#status = :queuing OR #status <> :queuing)",
	faults:      []fault{lateRecords},
	shows:       checker.Contradicted,
}, {
	name:   "no-stored-outcome",
	file:   "storedproc/rules/reserve.go",
	text:   "s.changes.Outcomes = append(s.changes.Outcomes, request.Decided(outcome))",
	faults: []fault{lostOutcomes},
	shows:  checker.ReservedTwice,
}, {
	name:        "no-stock-check",
	file:        "storedproc/rules/take.go",
	text:        "item.Quantity > sale.Available",
	replacement: "false",
	shows:       checker.Oversold,
}, {
	name:        "round-the-line",
	file:        "storedproc/rules/drawsteps.go",
	text:        "d.Waiting[sku] > 0",
	replacement: "false",
	shows:       checker.Unfair,
}}

// overlay writes the changed file, and returns the go build flag that puts it in
// the place of the real one.
func (m mutant) overlay(t *testing.T) string {
	t.Helper()
	root, err := localstack.Root(t.Context())
	check(t, err)
	original := filepath.Join(root, m.file)
	source, err := os.ReadFile(original)
	if found := strings.Count(string(source), m.text); found != 1 {
		t.Fatalf("mutant %s needs %q once in %s, and found it %d times (%v); bring it up to date", m.name, m.text, m.file, found, err)
	}
	changed, index := filepath.Join(t.TempDir(), "mutant.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{original: changed}})
	err = errors.Join(err, os.WriteFile(index, replace, 0o600),
		os.WriteFile(changed, []byte(strings.Replace(string(source), m.text, m.replacement, 1)), 0o600))
	check(t, err)
	return "-overlay=" + index
}
