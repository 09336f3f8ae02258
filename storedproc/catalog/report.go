package catalog

import (
	"fmt"
	"slices"
	"strings"

	"cartq/pkg/wire"
	"cartq/storedproc/rules"
)

// Report sums up the verdicts on a file's rows.
type Report struct {
	file                     *File
	result                   wire.ImportResult
	faults, losses, warnings notes
	updates, creations       []wire.ImportChange
	changes                  int
	// incomplete says that a new product lacks its name or price.
	incomplete bool
}

// NewReport starts a report. Only that of a dry run lists the changes.
func (f *File) NewReport(dryRun bool) *Report {
	return &Report{file: f, faults: f.unreadable.clone(), warnings: f.warnings.clone(), result: wire.ImportResult{
		Layout: f.header.layout.platform, Skipped: f.skipped, Invalid: f.unreadable.count, DryRun: dryRun, IgnoredColumns: f.header.ignored(),
	}}
}

// Add counts one verdict.
func (r *Report) Add(v *Verdict) {
	r.result.Skipped += v.row.overridden
	if len(v.faults) > 0 {
		r.result.Invalid += v.row.lines
		r.faults.add(v.faults...)
		r.incomplete = r.incomplete || v.before.SKU == "" && (!v.row.Name.Given || !v.row.UnitPrice.Given)
		return
	}
	r.result.Rows++
	r.warnings.add(v.row.warnings...)
	switch v.effect {
	case rules.Unchanged:
		r.result.Unchanged++
	case rules.Updated:
		r.result.Updated++
		r.losses.add(v.losses(r.result.DryRun)...)
		r.listChanges(&r.updates, v)
	case rules.Created:
		r.result.Created++
		if len(v.row.Counts) == 0 && r.file.header.hasCounts() {
			r.warnings.add(lineNote(v.row.Line, "sku %s has no count, and cannot be sold until it has one", excerpt(v.row.SKU)))
		}
		r.listChanges(&r.creations, v)
	}
}

func (r *Report) listChanges(list *[]wire.ImportChange, v *Verdict) {
	if !r.result.DryRun {
		return
	}
	changes := v.changes()
	if r.changes += len(changes); len(*list) < maxListed {
		*list = append(*list, changes...)
	}
}

// Rows counts the products that have passed so far.
func (r *Report) Rows() int { return r.result.Rows }

// Refusal lists the faults, one on a line. It is nil if there are none, or if
// their rows can be and are to be skipped.
func (r *Report) Refusal(skipInvalid bool) error {
	if r.file.cutShort == nil && (skipInvalid || r.faults.count == 0) {
		return nil
	}
	lines := r.faults.list("")
	if r.file.cutShort != nil {
		lines = append(lines, r.file.cutShort.Error()+"; the rows after it could not be read")
	}
	if r.incomplete { // a column that was not recognised is the likely cause
		for _, warning := range r.file.header.unusedWarnings(r.file.filled) {
			lines = append(lines, "note: "+warning)
		}
	}
	return refuse("%s", strings.Join(lines, "\n"))
}

// Result is the answer, with the warnings about the whole file first.
func (r *Report) Result() wire.ImportResult {
	result := r.result
	result.Skipped += result.Invalid
	result.Warnings = r.file.header.unusedWarnings(r.file.filled)
	if result.Created > 0 && !r.file.header.hasCounts() {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("the file has no count, so its new products (%d) cannot be sold until they have one", result.Created))
	}
	result.Warnings = slices.Concat(result.Warnings, r.losses.list(""), r.faults.list("skipped: "), r.warnings.list(""))
	if result.DryRun {
		all := append(append([]wire.ImportChange{}, r.updates...), r.creations...)
		result.Changes = all[:min(len(all), maxListed)]
		result.ChangesOmitted = r.changes - len(result.Changes)
	}
	return result
}
