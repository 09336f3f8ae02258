package store

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/storedproc/rules"
)

// Products, carts and orders are stored as the JSON of their structs, so a new field
// needs no change to any store. A field's JSON name is therefore part of the stored
// format, and its zero value must be right for the records that lack it.

// microsecondTimes is for carts. Every add-to-cart writes one, and a number is
// shorter and quicker than RFC 3339.
var microsecondTimes = json.JoinOptions(
	json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, t *time.Time) error {
		return encoder.WriteToken(jsontext.Int(Micros(*t)))
	})),
	json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, t *time.Time) error {
		var micros int64
		err := json.UnmarshalDecode(decoder, &micros)
		*t = FromMicros(micros)
		return err
	})))

// Encode returns a record as it is stored.
func Encode[Record any](record *Record) (string, error) {
	data, err := json.Marshal(record)
	return string(data), err
}

// EncodeCart is Encode for a cart.
func EncodeCart(c *rules.Cart) (string, error) {
	if stored, ok := encodePlainCart(c); ok {
		return stored, nil
	}
	data, err := json.Marshal(c, microsecondTimes)
	return string(data), err
}

// EncodeProduct is Encode for a product. It leaves out all that DecodeProduct can work
// out, so that more of a large catalogue fits in the database's cache.
func EncodeProduct(p *rules.Product) (string, error) {
	short := *p
	short.SKU, short.Stock.Available, short.Stock.Shortfall = "", 0, 0
	if stored, ok := encodePlainProduct(short); ok {
		return stored, nil
	}
	data, err := json.Marshal(new(short), json.OmitZeroStructFields(true))
	return string(data), err
}

// Decode reads a stored record. Its kind and key name it in the error.
func Decode[Record any](kind, key, stored string, options ...json.Options) (*Record, error) {
	record := new(Record)
	if err := json.Unmarshal([]byte(stored), record, options...); err != nil {
		return nil, fmt.Errorf("%s %q %w: %w", kind, key, ErrUnreadable, err)
	}
	return record, nil
}

// DecodeCart is Decode for a cart.
func DecodeCart(userID, stored string) (*rules.Cart, error) {
	c, err := Decode[rules.Cart]("the cart of user", userID, stored, microsecondTimes)
	if err == nil {
		c.UserID = userID
	}
	return c, err
}

// DecodeProduct is Decode for a product.
func DecodeProduct(sku, stored string) (*rules.Product, error) {
	p, err := Decode[rules.Product]("the product", sku, stored)
	if err == nil {
		p.SKU, p.Stock = sku, p.Stock.Balanced()
	}
	return p, err
}

// DecodeOrder is Decode for an order.
func DecodeOrder(id, stored string) (*rules.Order, error) {
	o, err := Decode[rules.Order]("the order", id, stored)
	if err == nil {
		o.CountUnits()
	}
	return o, err
}

// Micros is a time as a stored number. The zero time is 0.
func Micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// FromMicros undoes Micros.
func FromMicros(stored int64) time.Time {
	if stored == 0 {
		return time.Time{}
	}
	return time.UnixMicro(stored).UTC()
}
