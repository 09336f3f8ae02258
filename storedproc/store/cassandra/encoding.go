package cassandra

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
)

// stampBytes is the length of a stamp.
const stampBytes = 16

// stamp writes a number so that stamps sort as their numbers do. One below zero counts as zero.
func stamp(number int64) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(max(number, 0))))
}

// unstamp splits a text that starts with a stamp.
func unstamp(text string) (number int64, rest string) {
	end := min(len(text), stampBytes)
	number, _ = strconv.ParseInt(text[:end], 16, 64)
	return number, text[end:]
}

// pack appends texts, each after its length.
func pack(packed []byte, texts ...string) []byte {
	for _, text := range texts {
		packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
	}
	return packed
}

// unpack undoes pack. It returns nil for what pack did not write.
func unpack(packed string) (texts []string) {
	for packed != "" {
		length, n := binary.Uvarint([]byte(packed[:min(len(packed), binary.MaxVarintLen32)]))
		if n <= 0 || length > uint64(len(packed)-n) {
			return nil
		}
		texts, packed = append(texts, packed[n:n+int(length)]), packed[n+int(length):]
	}
	return texts
}
