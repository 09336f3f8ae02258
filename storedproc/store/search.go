package store

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"cartq/pkg/cart"
	"cartq/storedproc/rules"
)

// Search texts, payment keys and name hashes are stored, so a change to how they are made needs a migration.

// SearchText is what a product is found by: its folded text has the folded query in it.
func SearchText(sku, name string) string { return Fold(sku) + "\n" + Fold(name) }

// Fold removes what a person does not mind when searching: case, width, runs of
// spaces, and accents, which capitals often go without.
func Fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = norm.NFC.String(strings.Map(dropAccent, cases.Fold().String(norm.NFKD.String(text))))
	}
	return strings.Join(strings.Fields(strings.ToLower(text)), " ")
}

// dropAccent keeps the marks of other scripts, such as kana's, which make another letter.
func dropAccent(r rune) rune {
	if r >= '\u0300' && r <= '\u036f' {
		return -1
	}
	return r
}

// PaymentKey is what an order is found by, for a payment with these details.
func PaymentKey(details string) int64 { return cart.Fingerprint(details) }

// PaymentKeys has the key of an order's payment and of those that it refused, each once.
func PaymentKeys(o *rules.Order) []int64 {
	keys := slices.Clone(o.RefusedPayments)
	if details := o.PaymentDetails(); details != "" && !slices.Contains(keys, PaymentKey(details)) {
		keys = append(keys, PaymentKey(details))
	}
	return keys
}

// IDEnding returns the end of an order's ID that a query such as "Order …4F2A9C" names.
// One of fewer than six characters finds no order.
func IDEnding(query string) string {
	return strings.TrimLeft(strings.TrimPrefix(Fold(query), "order"), ". #")
}

// HolderText is in the record of every cart that holds one of the SKUs, so that
// a store can pass over most others.
func HolderText(skus []string) (string, error) {
	if len(skus) == 1 {
		return Encode(&skus[0])
	}
	return `"sku":`, nil
}

// AppendNameHash adds a SKU or an order's ID to the summary of some events.
func AppendNameHash(hashes []byte, name string) []byte {
	return binary.BigEndian.AppendUint32(hashes, crc32.ChecksumIEEE([]byte(name)))
}
