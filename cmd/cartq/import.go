package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"cartq/pkg/client"
)

type importCmd struct {
	remote
	File     string `arg:"" type:"existingfile" help:"A CSV file with a sku column, or - for standard input."`
	DryRun   bool   `help:"Check the file and count what would change, but change nothing."`
	Encoding string `placeholder:"CHARSET" help:"The file's charset, such as Shift_JIS, if it is not UTF-8."`
}

func (c *importCmd) Run(ctx context.Context, _ *slog.Logger) (err error) {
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

	bar := newImportBar()
	started := false
	result, err := server.Import(ctx, file, client.ImportOptions{
		DryRun:   c.DryRun,
		Encoding: c.Encoding,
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
	case err == nil:
		return printImport(os.Stdout, result)
	case started && !c.DryRun:
		return fmt.Errorf("the import stopped part of the way; run it again to finish: %w", err)
	case client.Code(err) == "invalid_import":
		return fmt.Errorf("nothing was imported: %w", err)
	}
	return c.advise(err)
}

// newImportBar spins until the server has checked the file and counted its rows.
func newImportBar() *progressbar.ProgressBar {
	return progressbar.NewOptions(-1,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription("Checking the file"),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

func printImport(w io.Writer, result client.ImportResult) error {
	format := "Imported %d rows: %d created, %d updated, %d unchanged.\n"
	if result.DryRun {
		format = "Checked %d rows: %d to create, %d to update, %d unchanged. Nothing was changed.\n"
	}
	summary := fmt.Sprintf(format, result.Rows, result.Created, result.Updated, result.Unchanged)
	if len(result.IgnoredColumns) > 0 {
		quoted := make([]string, len(result.IgnoredColumns))
		for i, column := range result.IgnoredColumns {
			quoted[i] = fmt.Sprintf("%q", column)
		}
		summary += "Ignored columns: " + strings.Join(quoted, ", ") + ".\n"
	}
	_, err := io.WriteString(w, summary)
	return err
}
