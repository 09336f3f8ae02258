package catalog

// layout is how a shop platform lays out its export. Headings are matched as
// fold matches them, and cells in any case.
type layout struct {
	// platform is empty for the files that people make themselves. They are held
	// to more: a negative count in one is a mistake, and not an oversold product.
	platform string
	// A file has this layout if it has one heading of each of these sets.
	signs [][]string
	// headings says where each field is. Of several, the first with text counts,
	// but a variant's are joined. A field that is not here, or not in the file, is
	// looked for by its aliases, unless its list is empty.
	headings map[field][]string
	// perCurrency starts the headings of prices that end in a currency's code.
	perCurrency []string
	// perLocation starts the headings of counts that end in a location's name.
	perLocation []string
	// In a file with no other count, each column after locationsAfter is a location's.
	locationsAfter string
	currency       string
	// blanks stand for no value in a number or a variant.
	blanks []string
	// noProduct marks the rows to skip.
	noProduct []mark
}

// mark is on a row whose cell under one of the headings has one of the words.
type mark struct {
	headings []string
	// With no words, any text but the overrides is the mark.
	words []string
	// A row with one of overrides counts only if its SKU has no other row.
	overrides []string
}

// layouts are tried in order, and the last fits any file.
var layouts = []layout{{
	platform: "Medusa",
	signs:    [][]string{{"Product Handle", "Product Variant ID", "Variant Title"}, {"Product Handle", "Product Variant ID", "Product Title"}},
	headings: map[field][]string{
		name:    {"Product Title"},
		variant: {"Variant Title"},
		handle:  {"Product Handle"},
		onHand:  {"Variant Inventory Quantity"},
	},
	perCurrency: []string{"Price", "Variant Price"},
	blanks:      []string{"Default", "Default variant", "Default Title"},
}, {
	platform: "Shopify inventory",
	signs:    [][]string{{"Handle"}, {"SKU"}, {"Option1 Value", "On hand (new)"}, {"Location", "COO"}},
	headings: map[field][]string{
		name:   {},
		onHand: {"On hand (new)", "On hand (current)"},
	},
	locationsAfter: "COO",
	blanks:         []string{"not stocked"},
}, {
	platform: "Shopify products",
	signs:    [][]string{{"Variant Price", "Variant Inventory Qty", "URL handle", "Option1 Value"}},
	headings: map[field][]string{
		variant: {"Option1 Value", "Option2 Value", "Option3 Value"},
		handle:  {"Handle", "URL handle"},
		onHand:  {"Variant Inventory Qty", "Variant Inventory Quantity", "Inventory quantity"},
	},
	blanks: []string{"Default Title", "Default"},
}, {
	// WooCommerce translates its headings: these are English, French, German and Spanish.
	platform: "WooCommerce",
	signs: [][]string{
		{"Regular price", "Tarif régulier", "Regulärer Preis", "Precio normal"},
		{"Type", "Typ", "Tipo", "In stock?", "Date sale price starts"},
	},
	headings: map[field][]string{
		sku:       {"UGS", "Artikelnummer"},
		name:      {"Nom", "Nombre"},
		onHand:    {"Stock", "Lager", "Lagerbestand", "Bestand", "Inventario"}, //nolint:misspell // it is Spanish
		unitPrice: {"Regular price", "Tarif régulier", "Regulärer Preis", "Precio normal"},
		salePrice: {"Sale price", "Tarif promo", "Angebotspreis", "Precio rebajado"},
		salePriceFrom: {"Date sale price starts", "Date de début de promo", "Datum, an dem Angebotspreis beginnt",
			"Día en que empieza el precio rebajado"},
		salePriceTo: {"Date sale price ends", "Date de fin de promo", "Datum, an dem Angebotspreis endet",
			"Día en que termina el precio rebajado"},
	},
	blanks:    []string{"parent"},
	noProduct: []mark{{headings: []string{"Type", "Typ", "Tipo"}, words: []string{"variable", "variable-subscription", "grouped", "external"}}},
}, {
	platform: "Magento",
	signs:    [][]string{{"store_view_code", "attribute_set_code", "_attribute_set", "product_websites", "special_price"}},
	headings: map[field][]string{
		salePrice:     {"special_price"},
		salePriceFrom: {"special_price_from_date", "special_from_date"},
		salePriceTo:   {"special_price_to_date", "special_to_date"},
	},
	blanks: []string{"__EMPTY__VALUE__"},
	noProduct: []mark{
		{headings: []string{"product_type", "_type"}, words: []string{"configurable", "grouped", "bundle"}},
		{headings: []string{"store_view_code", "_store"}, overrides: []string{"admin", "default"}},
	},
}, {
	platform: "Magento sources",
	signs:    [][]string{{"source_code"}, {"status"}, {"quantity"}},
	headings: map[field][]string{location: {"source_code"}},
}, {
	platform: "Square",
	signs:    [][]string{{"Item Name"}, {"Token", "Variation Name"}},
	headings: map[field][]string{
		variant:   {"Variation Name"},
		salePrice: {"Online Sale Price"},
	},
	perLocation: []string{"New Quantity", "Current Quantity"},
	blanks:      []string{"Regular", "variable", "Yes", "No"},
}, {
	platform: "EC-CUBE",
	signs:    [][]string{{"商品コード"}},
	headings: map[field][]string{
		sku:       {"商品コード"},
		name:      {"商品名"},
		variant:   {"規格分類1(名称)", "規格分類2(名称)"},
		unitPrice: {"販売価格"},
		onHand:    {"在庫数"},
	},
	currency: "JPY",
	noProduct: []mark{
		{headings: []string{"商品削除フラグ", "商品規格削除フラグ"}, words: []string{"1"}},
		{headings: []string{"商品規格表示フラグ"}, words: []string{"0"}},
	},
}, {
	platform: "merchant feed",
	signs:    [][]string{{"id", "g:id"}, {"availability", "link", "image_link", "sale_price_effective_date", "g:price"}},
	headings: map[field][]string{
		sku:             {"id", "g:id"},
		name:            {"title", "g:title"},
		unitPrice:       {"price", "g:price"},
		salePrice:       {"sale_price", "g:sale_price"},
		salePricePeriod: {"sale_price_effective_date", "g:sale_price_effective_date"},
		onHand:          {"quantity", "inventory", "quantity_to_sell_on_facebook", "sell_on_google_quantity"},
	},
}, {
	// Beside a sale price, "sale start" is that price's, and not when selling starts.
	signs: [][]string{{"price", "regular price"}, {"sale price"}},
	headings: map[field][]string{
		salePrice:     {"sale price"},
		salePriceFrom: {"sale start", "sale starts", "sale start date", "sale price from"},
		salePriceTo:   {"sale end", "sale ends", "sale end date", "sale price to"},
	},
}, {}}
