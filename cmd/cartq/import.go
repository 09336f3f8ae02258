package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"cartq/pkg/client"
)

type importCmd struct {
	remote
	File        string   `arg:"" type:"existingfile" help:"A CSV or .xlsx file with a sku column, a shop platform's export, or - for standard input."`
	DryRun      bool     `help:"Check the file and show what would change, but change nothing."`
	Encoding    string   `placeholder:"CHARSET" help:"The file's charset, such as Shift_JIS, if it is not UTF-8."`
	SkipInvalid bool     `help:"Import the rows that pass, and list the others."`
	Column      []string `sep:"none" placeholder:"COLUMN=HEADING" help:"Say which heading is which column, as in sku=Article. May repeat."`
}

func (c *importCmd) Run(ctx context.Context) (err error) {
	server, err := c.connect()
	if err != nil {
		return err
	}
	file := os.Stdin
	if c.File != "-" {
		if file, err = os.Open(c.File); err != nil {
			return err
		}
		defer file.Close()
	}

	// It spins until the server has checked the file and counted its rows.
	bar := newProgressBar(-1,
		progressbar.OptionSetDescription("Checking the file"),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond),
	)
	started := false
	result, err := server.Import(ctx, file, client.ImportOptions{
		DryRun:      c.DryRun,
		Encoding:    c.Encoding,
		SkipInvalid: c.SkipInvalid,
		Columns:     c.Column,
		// A bar fails only to draw, which is no reason to stop an import.
		Progress: func(done, total int) {
			started = true
			bar.ChangeMax(total)
			bar.Describe("Rows")
			_ = bar.Set(done)
		},
	})
	_ = bar.Finish()
	switch {
	case err == nil && result.Invalid > 0 && !c.SkipInvalid:
		return errors.Join(printImport(result), fmt.Errorf("%d rows were skipped, as their products changed during the import", result.Invalid))
	case err == nil:
		return printImport(result)
	case started && !c.DryRun:
		return fmt.Errorf("the import stopped part of the way; run it again to finish: %w", err)
	case client.Code(err) == "invalid_import":
		return fmt.Errorf("nothing was imported: %w", err)
	}
	return c.advise(err)
}

// newProgressBar draws on standard error, if that is a terminal.
func newProgressBar(total int, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions(total, append(options,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
	)...)
}

// printImport starts with the warnings, and ends with the counts.
func printImport(result client.ImportResult) error {
	var out strings.Builder
	for _, warning := range result.Warnings {
		fmt.Fprintf(&out, "Warning: %s\n", warning)
	}
	for _, change := range result.Changes {
		field := change.Field
		if change.Location != "" {
			field += fmt.Sprintf(" at %q", change.Location)
		}
		fmt.Fprintf(&out, "%q %s: %q -> %q\n", change.SKU, field, change.From, change.To)
	}
	if result.ChangesOmitted > 0 {
		fmt.Fprintf(&out, "and %d more changes\n", result.ChangesOmitted)
	}
	if result.Layout != "" {
		fmt.Fprintf(&out, "Layout: %s.\n", result.Layout)
	}
	format := "Imported %d rows: %d created, %d updated, %d unchanged.\n"
	if result.DryRun {
		format = "Checked %d rows: %d to create, %d to update, %d unchanged. Nothing was changed.\n"
	}
	fmt.Fprintf(&out, format, result.Rows, result.Created, result.Updated, result.Unchanged)
	if result.Skipped > 0 {
		fmt.Fprintf(&out, "Skipped %d rows: %d are no product, %d have faults.\n", result.Skipped, result.Skipped-result.Invalid, result.Invalid)
	}
	if len(result.IgnoredColumns) > 0 {
		quoted := make([]string, len(result.IgnoredColumns))
		for i, column := range result.IgnoredColumns {
			quoted[i] = fmt.Sprintf("%q", column)
		}
		fmt.Fprintf(&out, "Ignored columns: %s.\n", strings.Join(quoted, ", "))
	}
	_, err := fmt.Print(out.String())
	return err
}
