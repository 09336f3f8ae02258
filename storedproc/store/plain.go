package store

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"cartq/storedproc/rules"
)

// Nearly every add-to-cart writes a cart of one line, and a product with no optional field.
// These functions do that without reflection, in a third of the time. Each declines a record
// that has anything else, such as a field that was added later.

func encodePlainCart(c *rules.Cart) (stored string, ok bool) {
	if len(c.Lines) != 1 || !c.HasOnlyLines() {
		return "", false
	}
	l := &c.Lines[0]
	text := strconv.AppendInt(append(make([]byte, 0, 256), `{"version":`...), c.Version, 10)
	text, err := jsontext.AppendQuote(append(text, `,"lines":[{"sku":`...), l.SKU)
	text = strconv.AppendInt(append(text, `,"qty":`...), l.Quantity, 10)
	text = strconv.AppendInt(append(text, `,"added":`...), Micros(l.AddedAt), 10)
	text = strconv.AppendInt(append(text, `,"expires":`...), Micros(l.ExpiresAt), 10)
	text = strconv.AppendInt(append(text, `,"rev":`...), l.Revision, 10)
	written := rules.Line{SKU: l.SKU, Quantity: l.Quantity, AddedAt: l.AddedAt, ExpiresAt: l.ExpiresAt, Revision: l.Revision}
	return string(append(text, "}]}"...)), err == nil && *l == written
}

// encodePlainProduct takes a product without what DecodeProduct works out.
func encodePlainProduct(p rules.Product) (stored string, ok bool) {
	text, nameErr := jsontext.AppendQuote(append(make([]byte, 0, 256), `{"name":`...), p.Name)
	text, priceErr := jsontext.AppendQuote(append(text, `,"unit_price":`...), p.UnitPrice)
	text = append(text, `,"stock":{`...)
	count := func(name string, units int64) int64 {
		if units != 0 {
			text = append(strconv.AppendInt(append(text, name...), units, 10), ',')
		}
		return units
	}
	written := rules.Product{Name: p.Name, UnitPrice: p.UnitPrice, Stock: rules.Stock{
		OnHand: count(`"on_hand":`, p.Stock.OnHand), Held: count(`"held":`, p.Stock.Held),
		Locked: count(`"locked":`, p.Stock.Locked), Paid: count(`"paid":`, p.Stock.Paid),
	}}
	return string(append(bytes.TrimSuffix(text, []byte(",")), "}}"...)), nameErr == nil && priceErr == nil && p == written
}
