package cart

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"sync"
)

// A packed record is the byte PackedRecordVersion, and then a plain record under DEFLATE.
const (
	// A record may unpack to this many times its size, and this many bytes, which fits
	// any one request. The first keeps a read of many records in proportion.
	maxPackingRatio  = 16
	maxUnpackedBytes = 1 << 20
	// dictionary spares a record of few requests from spelling out the names. It is
	// part of the format, and must never change.
	dictionary = `"line_revision":,"replaces":[{"sku":"","trace":"00-","lane":"normal","accepted_at":"20` +
		`{"v":1,"requests":[{"id":"","nonce":,"fingerprint":-,"user_id":"","source":"","lane":"hot","accepted_at":"20` +
		`Z","deadline":"20Z","items":[{"sku":"","quantity":1}],"hot_sku":""},{"id":"`
)

var packers = sync.Pool{New: func() any {
	packer, _ := flate.NewWriterDict(nil, flate.DefaultCompression, []byte(dictionary)) // fails only for a wrong level
	return packer
}}

// PackRecord compresses what EncodeRecord returned. A record that would pass the
// bounds on unpacking stays as it is.
func PackRecord(plain []byte) []byte {
	packer, packed := packers.Get().(*flate.Writer), bytes.NewBuffer([]byte{PackedRecordVersion})
	defer packers.Put(packer)
	packer.Reset(packed)
	// Writing to memory cannot fail.
	_, _ = packer.Write(plain)
	_ = packer.Close()
	if len(plain) > unpackedLimit(packed.Bytes()) {
		return plain
	}
	return packed.Bytes()
}

func unpackedLimit(packed []byte) int { return min(maxPackingRatio*len(packed), maxUnpackedBytes) }

// unpack returns the plain form of a record, whichever form it has.
func unpack(record []byte) ([]byte, error) {
	if len(record) == 0 || record[0] != PackedRecordVersion {
		return record, nil
	}
	limit := unpackedLimit(record)
	plain, err := io.ReadAll(io.LimitReader(flate.NewReaderDict(bytes.NewReader(record[1:]), []byte(dictionary)), int64(limit)+1))
	if len(plain) > limit {
		return nil, fmt.Errorf("it unpacks to more than %d bytes", limit)
	}
	return plain, err
}
