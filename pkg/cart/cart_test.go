package cart_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"cartq/pkg/cart"
)

// A record of format 1, which every later release must read.
const recordV1 = `{"v":1,"requests":[{"id":"0123456789abcdef0123456789abcdef","nonce":7,"fingerprint":-9,"user_id":"u1","source":"s",` +
	`"lane":"hot","accepted_at":"2027-01-02T03:04:05.678Z","deadline":"2027-01-02T03:04:15.678Z",` +
	`"items":[{"sku":"A","quantity":2}],"hot_sku":"A"}]}`

func TestRecordFormat(t *testing.T) {
	requests, err := cart.DecodeRecord([]byte(recordV1))
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := cart.EncodeRecord(requests); string(again) != recordV1 {
		t.Errorf("re-encoded as %s", again)
	}
	for change, want := range map[[2]string]string{
		{`"v":1,"requests":[`, `"v":4,"requests":[3,`}: "version 4 is newer",
		{`"v":1,`, ``}:                    "unknown version",
		{`"quantity":2`, `"quantity":-2`}: "quantity",
		{`"hot",`, `"warm",`}:             "lane",
		{`"u1"`, `"u\u0000"`}:             "control character",
		{`"A"}]}`, ``}:                    "not readable",
	} {
		if _, err := cart.DecodeRecord([]byte(strings.Replace(recordV1, change[0], change[1], 1))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", change, err, want)
		}
	}
}

// A worker that knows only format 1 refuses a record of a later one.
func TestARecordWithReplacesIsOfFormat2(t *testing.T) {
	recordV2 := strings.NewReplacer(`"v":1`, `"v":2`, `"hot_sku"`, `"replaces":[{"sku":"B","quantity":1}],"hot_sku"`).Replace(recordV1)
	requests, err := cart.DecodeRecord([]byte(recordV2))
	if again, _ := cart.EncodeRecord(requests); err != nil || string(again) != recordV2 {
		t.Errorf("re-encoded as %s, after %v", again, err)
	}
	if _, err := cart.DecodeRecord([]byte(strings.Replace(recordV2, `"quantity":1`, `"quantity":-1`, 1))); err == nil || !strings.Contains(err.Error(), "replaces[0]") {
		t.Errorf("a negative quantity gave %v", err)
	}
}

func FuzzDecodeRecord(f *testing.F) {
	f.Add([]byte(recordV1))
	f.Add(cart.PackRecord([]byte(recordV1)))
	f.Add([]byte(`{"v":1,"requests":[{}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		requests, err := cart.DecodeRecord(data)
		if err != nil {
			return
		}
		first, err := cart.EncodeRecord(requests)
		if err != nil {
			t.Fatalf("an accepted record cannot be encoded: %v", err)
		}
		requests, err = cart.DecodeRecord(first)
		if second, _ := cart.EncodeRecord(requests); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%s came back as %s, %v", first, second, err)
		}
	})
}

// IDs and fingerprints are stored: if they changed, a retry across an upgrade would reserve twice.
func TestStoredDigestsNeverChange(t *testing.T) {
	if got := cart.RequestID("u1", "k1"); got != "e9c7023f283fd8344a21afaa2311011d" {
		t.Errorf("RequestID = %s", got)
	}
	if got := cart.Fingerprint("u1", "k1"); got != -1601308672225454028 {
		t.Errorf("Fingerprint = %d", got)
	}
	if cart.RequestID("ab", "c") == cart.RequestID("a", "bc") {
		t.Error("two users share a request ID")
	}
}

func TestSumItems(t *testing.T) {
	got, err := cart.SumItems([]cart.Item{{SKU: "b", Quantity: 2}, {SKU: "B", Quantity: 1}, {SKU: "b", Quantity: 2}})
	if want := []cart.Item{{SKU: "b", Quantity: 4}, {SKU: "B", Quantity: 1}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	_, err = cart.SumItems([]cart.Item{{SKU: "a", Quantity: cart.MaxQuantity}, {SKU: "a", Quantity: 1}})
	if err == nil || !strings.Contains(err.Error(), "summed quantity") {
		t.Errorf("a sum past the limit: %v", err)
	}
}
