package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cartq/localstack"
	"cartq/pkg/client"
)

// cartq runs a client command against the deployment, and returns all it printed.
func (s *shop) cartq(args ...string) (string, error) {
	command := exec.CommandContext(s.Context(), must(localstack.Binary())(s), append(args, "--url", s.url)...)
	command.Env = []string{"CARTQ_ADMIN_KEY=" + s.AdminKey}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (s *shop) wantOutput(want string, args ...string) {
	s.Helper()
	if output, err := s.cartq(args...); err != nil || !strings.Contains(output, want) {
		s.Fatalf("cartq %s: %v\n%s\nwant %q", args, err, output, want)
	}
}

func (s *shop) file(text string) string {
	path := filepath.Join(s.TempDir(), "products.csv")
	check(s, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *shop) catalogue(prefix string) []client.Product {
	s.Helper()
	return must(client.Collect(s.api.Products(s.Context(), prefix)))(s)
}

func TestAnImportIsCheckedWholeAndUpdatesWhatItNames(t *testing.T) {
	everywhere(t, func(s *shop) {
		prefix := unique("import")
		sheet := func(text string) string { return s.file(strings.ReplaceAll(text, "#", prefix)) }
		first := sheet("\ufeffStock list;;;\r\n\r\nSKU;Title;Price;Qty\r\n#a;Café;1,5;1.200\r\n#A;Pan;2;0\r\n;;;\r\n")
		s.wantOutput("2 to create", "import", first, "--dry-run")
		s.want("products after a dry run", len(s.catalogue(prefix)), 0)
		s.wantOutput("2 created", "import", first)
		s.wantOutput("2 unchanged", "import", first)
		s.wantOutput(`Ignored columns: "colour"`, "import", sheet("sku,price,stock,colour\n#a,,7,red\n#A,3,,red\n"))
		want := []client.Product{
			{SKU: prefix + "A", Name: "Pan", UnitPrice: "3.00", PriceChanges: 1},
			{SKU: prefix + "a", Name: "Café", UnitPrice: "1.50", Stock: client.Stock{OnHand: 7, Available: 7}},
		}
		s.want("the catalogue", s.catalogue(prefix), want)

		// Faults that only the catalogue shows are found first too, however late they come.
		var many strings.Builder
		for range 3000 {
			many.WriteString("#" + unique("sku") + ",Pan,1,,\n")
		}
		for _, last := range []string{"#a,Pan,cheap,,", "#new,,1,,", "#a,,,2030-01-02T00:00Z,2030-01-01T00:00Z"} {
			output, err := s.cartq("import", sheet("sku,name,price,sale_starts_at,sale_ends_at\n"+many.String()+last))
			if err == nil || !strings.Contains(output, "line 3002") {
				s.Fatalf("%s: %v\n%s", last, err, output)
			}
		}
		s.want("the catalogue after bad files", s.catalogue(prefix), want)
		s.wantOutput("clean", "audit")
	})
}

func TestAnExportImportsBackUnchanged(t *testing.T) {
	onOwnServers(t, nil, func(s *shop, _ *localstack.Serve) {
		s.wantOutput("1 created", "import", s.file("sku,name,price\n007,\x8c\x43\x89\xba,980\n"), "--encoding", "Shift_JIS")
		for _, text := range []string{"=1+1", " padded ", "'Tis", "'@x", `a,"b";c`, "4006381333931"} {
			key := strings.TrimSpace(text) // a new SKU or group cannot be padded
			must(s.api.PutProduct(s.Context(), key, client.ProductUpdate{
				Name: text, UnitPrice: "1.234", LimitGroup: client.Set(key), PerUserLimit: client.Set[int64](2),
			}))(s)
			s.count(key, 1000)
		}
		s.wantOutput("1 updated", "import", s.file("Handle,Title,Option1 Value,SKU,Location,On hand (current),On hand (new)\nh,T,S,'007,Quay,7,\nh,T,S,'007,Mill,2,5\n"))
		s.want("the locations", s.stock("007").Locations.Units(), map[string]int64{"Quay": 7, "Mill": 5})
		want := s.catalogue("")
		if !slices.ContainsFunc(want, func(p client.Product) bool { return p.SKU == "007" && p.Name == "靴下" }) {
			s.Fatalf("the Shift_JIS product is not in %+v", want)
		}
		path := s.file("")
		s.wantOutput("", "export", path)
		s.wantOutput("0 created, 0 updated, 7 unchanged", "import", path)

		other := newShop(s.T, served("other", startServe(s.T)))
		other.wantOutput("7 created", "import", path)
		s.want("the other server's catalogue", other.catalogue(""), want)
	})
}

func TestAnOldExportDoesNotPutShippedUnitsBackOnSale(t *testing.T) {
	onOwnServers(t, nil, func(s *shop, _ *localstack.Serve) {
		s.wantOutput("2 created", "import", s.file("sku,name,price,qty\nMUG,Mug,9,10\nCAP,Cap,5,4\n"))
		exported := must(s.cartq("export"))(s)
		s.move(s.order("MUG", 3), client.Paid, client.Shipped)

		repriced := s.file(strings.Replace(exported, "Cap,5.00", "Cap,6.00", 1))
		s.wantOutput(`"CAP" unit_price: "5.00" -> "6.00"`, "import", repriced, "--dry-run")
		s.wantOutput("1 updated, 1 unchanged", "import", repriced)
		recounted := s.file(strings.NewReplacer("Mug,9.00,10", "Mug,9.00,20", "Cap,5.00,4", "Cap,6.00,8").Replace(exported))
		if output, err := s.cartq("import", recounted); err == nil || !strings.Contains(output, `expected_on_hand is 10, but sku "MUG" now has 7`) {
			s.Fatalf("%v\n%s", err, output)
		}
		s.wantOutput("Warning: skipped: line 3: expected_on_hand", "import", recounted, "--skip-invalid")
		s.want("the catalogue", s.catalogue(""), []client.Product{
			{SKU: "CAP", Name: "Cap", UnitPrice: "6.00", PriceChanges: 1, Stock: client.Stock{OnHand: 8, Available: 8}},
			{SKU: "MUG", Name: "Mug", UnitPrice: "9.00", Stock: client.Stock{OnHand: 7, Available: 7}},
		})
	})
}

func TestColumnsCanBeChosen(t *testing.T) {
	everywhere(t, func(s *shop) {
		sku := unique("chosen")
		s.wantOutput("1 created", "import", s.file("Art.;Label, long;Net\n"+sku+";Pan;2\n"),
			"--column", "sku=Art.", "--column", "name=Label, long", "--column", "unit_price=Net")
		s.want("the catalogue", s.catalogue(sku), []client.Product{{SKU: sku, Name: "Pan", UnitPrice: "2.00"}})
	})
}
