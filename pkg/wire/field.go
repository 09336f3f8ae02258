package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cartq/pkg/cart"
)

// Field is an optional field of an update: left out, set to Value, or cleared by
// null. Its zero value leaves the field as it is.
type Field[T any] struct {
	Value T
	Given bool
	Null  bool
}

// Set returns a Field that sets value.
func Set[T any](value T) Field[T] { return Field[T]{Value: value, Given: true} }

// IsZero reports whether the field is left as it is.
func (f Field[T]) IsZero() bool { return !f.Given }

// HasValue reports whether the field is given, and not as null.
func (f Field[T]) HasValue() bool { return f.Given && !f.Null }

// ApplyTo sets or clears target, if the field is given.
func (f Field[T]) ApplyTo(target *T) {
	if f.Given {
		*target = f.Value
	}
}

// CheckNumber checks that a field which has a value has one from low to high.
func CheckNumber(name string, field Field[int64], low, high int64) error {
	if !field.HasValue() {
		return nil
	}
	return cart.CheckRange(name, field.Value, low, high)
}

// MarshalJSONTo implements json.MarshalerTo.
func (f Field[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if !f.HasValue() {
		return encoder.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(encoder, f.Value)
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *Field[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	f.Given, f.Null = true, decoder.PeekKind() == 'n'
	return json.UnmarshalDecode(decoder, &f.Value)
}
