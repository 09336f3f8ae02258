package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/wire"
)

// ImportOptions changes how a file is imported.
type ImportOptions struct {
	// DryRun checks the file and counts what would change, but changes nothing.
	DryRun bool
	// Encoding names the file's charset, such as Shift_JIS, if it is not UTF-8.
	Encoding string
	// SkipInvalid imports the rows that pass, and lists the others among the warnings.
	SkipInvalid bool
	// Columns says which heading is which column, as in "sku=Article no.".
	Columns []string
	// Progress is called now and then with the rows done and the rows in all.
	Progress func(done, total int)
}

// Import sends a CSV or .xlsx file of products, once. Without SkipInvalid, a file
// with any mistake is refused whole, with invalid_import. It needs an admin key.
func (c *Client) Import(ctx context.Context, csv io.Reader, options ImportOptions) (result ImportResult, err error) {
	call := to(wire.ImportProducts).where("dry_run", strconv.FormatBool(options.DryRun), "encoding", options.Encoding).noRetry()
	if options.SkipInvalid {
		call.query.Set("skip_invalid", "true")
	}
	call.query["column"] = options.Columns
	call.header = http.Header{"Content-Type": {"text/csv"}, "Accept": {"application/x-ndjson"}}
	call.stream = io.NopCloser(csv) // net/http would otherwise close the caller's file
	err = c.do(ctx, call, func(body io.Reader) error {
		result, err = readImport(body, options.Progress)
		return err
	})
	return result, err
}

// readImport reads lines of progress up to the line that has the outcome.
func readImport(body io.Reader, progress func(done, total int)) (ImportResult, error) {
	decoder := jsontext.NewDecoder(body)
	for {
		var line struct {
			Done    int           `json:"done"`
			Total   int           `json:"total"`
			Result  *ImportResult `json:"result"`
			Problem *Problem      `json:"problem"`
		}
		err := json.UnmarshalDecode(decoder, &line)
		switch {
		case err != nil:
			return ImportResult{}, fmt.Errorf("it ended before the import did: %w", err)
		case line.Problem != nil:
			return ImportResult{}, line.Problem
		case line.Result != nil:
			return *line.Result, nil
		case progress != nil:
			progress(line.Done, line.Total)
		}
	}
}

// Export writes the catalogue to w as CSV that imports back unchanged. After an
// error, what was written is incomplete. It needs an admin key.
func (c *Client) Export(ctx context.Context, w io.Writer) error {
	return c.download(ctx, to(wire.ExportProducts), w)
}

func (c *Client) download(ctx context.Context, call *call, w io.Writer) error {
	return c.do(ctx, call.noRetry(), func(body io.Reader) error {
		_, err := io.Copy(w, body)
		return err
	})
}

// Audit recomputes the stock counters. It needs an admin key.
func (c *Client) Audit(ctx context.Context) (AuditReport, error) {
	return fetch[AuditReport](ctx, c, to(wire.Audit))
}
