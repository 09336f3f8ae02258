package cart_test

import (
	"bytes"
	"compress/flate"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cartq/pkg/cart"
	"cartq/pkg/cart/carttest"
)

const (
	// releasedRecord is what the first release put on a stream.
	releasedRecord = `{"v":1,"requests":[{"id":"2c154b9bd980ce749f63b8f71e7291e0","nonce":7397132332895817727,"fingerprint":-9218906604373678838,` +
		`"user_id":"CIEXOYALL7WNRVQ6RUKUECYOLA","source":"CIEXOYALL7WNRVQ6RUKUECYOLA","lane":"normal","accepted_at":"2027-01-02T12:50:02.411Z",` +
		`"deadline":"2027-01-02T12:50:12.411Z","items":[{"sku":"A","quantity":1}]}]}`
	// recordV3 is the same in format 3, which every later release must read.
	recordV3 = "0384913b0e824014455784799f61ee7b748450188944222a850d08bb60ef764ac6a8fd29ee39f7fb6c99380fa38f0f379a66045fa28eb6806788f34c6f2da8" +
		"835554c53c370604a9a90b9b538c14141a61a6b695aff6f5ad1dcaa6c1f5d85d4eb1eb0f7d5d0d6d536eb3fca4fefd23c8883392334b915341b20bcc1f2113" +
		"8a5f545ab74cf3aef7f5190000ffff"
)

func TestEveryFormOfARecordReadsTheSame(t *testing.T) {
	pinned, _ := hex.DecodeString(recordV3)
	for _, record := range [][]byte{[]byte(releasedRecord), pinned, cart.PackRecord([]byte(releasedRecord))} {
		requests, err := cart.DecodeRecord(record)
		if again, _ := cart.EncodeRecord(requests); err != nil || string(again) != releasedRecord {
			t.Errorf("%q was read as %s, %v", record, again, err)
		}
	}
	for cut := range len(pinned) {
		if _, err := cart.DecodeRecord(pinned[:cut]); err == nil {
			t.Errorf("its first %d bytes were read as a record", cut)
		}
	}
}

func TestUnpackingIsBoundedAndPackingKeepsWithinTheBounds(t *testing.T) {
	bomb := bytes.NewBuffer([]byte{cart.PackedRecordVersion})
	packer, _ := flate.NewWriter(bomb, flate.BestSpeed)
	_, _ = packer.Write([]byte(releasedRecord + strings.Repeat(" ", 1<<16)))
	_ = packer.Close()
	if _, err := cart.DecodeRecord(bomb.Bytes()); err == nil || !strings.Contains(err.Error(), "unpacks to more than") {
		t.Errorf("got %v", err)
	}
	alike := slices.Repeat([]cart.Request{carttest.Request("u")}, 500)
	plain, _ := cart.EncodeRecord(alike)
	if got, err := cart.DecodeRecord(cart.PackRecord(plain)); err != nil || !reflect.DeepEqual(got, alike) {
		t.Errorf("requests that pack very well came back as %d, with %v", len(got), err)
	}
}
