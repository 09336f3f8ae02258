package demo

import (
	"context"
	"fmt"
	"strings"

	"cartq/pkg/client"
)

// dropSKU is the product that is meant to sell out.
const dropSKU = "DROP-RUNNER"

// catalog is made up. Each row is a line of CSV under catalogHeader, less the SKU.
var catalog = []struct{ sku, row string }{
	{dropSKU, "Comet Runner,189.00,24,1,120"},
	{drawSKUs[0], `"Nebula High, US 9",219.00,2,,`},
	{drawSKUs[1], `"Nebula High, US 10",219.00,2,,`},
	{"TEE-M", `"Everyday Tee, M",19.90,100000,,`},
	{"CAP", "Five-Panel Cap,29.00,400,,"},
	{"TOTE", "Canvas Tote,24.50,250,,"},
	{"MUG", "Enamel Mug,14.00,3,,"},
}

const catalogHeader = "sku,name,unit_price,on_hand,per_user_limit,hold_seconds\n"

// Seed creates the products that are missing, and leaves the others and their
// stock alone. The server must be answering.
func (s *Shop) Seed(ctx context.Context) error {
	defer s.admin.Close()
	var missing strings.Builder
	for _, entry := range catalog {
		_, err := s.admin.Product(ctx, entry.sku)
		if client.Code(err) == "not_found" {
			missing.WriteString(entry.sku + "," + entry.row + "\n")
		} else if err != nil {
			return fmt.Errorf("reading the demo catalogue: %w", err)
		}
	}
	if missing.Len() == 0 {
		return nil
	}
	// An import stores a product together with its stock, so a crash cannot
	// leave one that exists and was never stocked.
	if _, err := s.admin.Import(ctx, strings.NewReader(catalogHeader+missing.String()), client.ImportOptions{}); err != nil {
		return fmt.Errorf("importing the demo catalogue: %w", err)
	}
	return nil
}
