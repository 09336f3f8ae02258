package proxy

import (
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// frame is one message of version 4 of Cassandra's protocol, uncompressed. Its header
// is the version, flags, a stream of two bytes, the opcode and the body's length.
type frame []byte

const (
	headerBytes = 9

	opError, opResult, opPrepare, opExecute, opBatch = 0x00, 0x08, 0x09, 0x0A, 0x0D
)

func readFrame(r io.Reader) (frame, error) {
	f := make(frame, headerBytes)
	if _, err := io.ReadFull(r, f); err != nil {
		return nil, err
	}
	f = append(f, make([]byte, binary.BigEndian.Uint32(f[5:]))...)
	_, err := io.ReadFull(r, f[headerBytes:])
	return f, err
}

func (f frame) stream() int16 { return int16(f[2])<<8 | int16(f[3]) }
func (f frame) opcode() byte  { return f[4] }

// body leaves out the warnings that an answer may start with.
func (f frame) body() []byte {
	const hasWarnings = 0x08
	body := f[headerBytes:]
	if f[1]&hasWarnings == 0 {
		return body
	}
	count, body := binary.BigEndian.Uint16(body), body[2:]
	for range count {
		body = body[2+len(shortString(body)):]
	}
	return body
}

func (f frame) onStream(stream int16) frame {
	return slices.Concat(f[:2], frame{byte(stream >> 8), byte(stream)}, f[4:])
}

// The protocol puts a length of two or four bytes before a string.
func shortString(b []byte) []byte { return b[2:][:binary.BigEndian.Uint16(b)] }
func longString(b []byte) []byte  { return b[4:][:binary.BigEndian.Uint32(b)] }

// writeTimeout is a coordinator's error when one replica of the two that it needs has answered.
func writeTimeout(op string) frame {
	const message = "\x00\x15injected by the proxy"
	kind := "\x00\x06SIMPLE"
	if strings.HasPrefix(op, "UPDATE") { // the store has no other use for it
		kind = "\x00\x03CAS"
	}
	const code, localQuorum, received, needed = "\x00\x00\x11\x00", "\x00\x06", "\x00\x00\x00\x01", "\x00\x00\x00\x02"
	body := code + message + localQuorum + received + needed + kind
	return append(frame{0x84, 0, 0, 0, opError, 0, 0, 0, byte(len(body))}, body...)
}

// statements holds the verb and table of prepared statements by their IDs, which are the same on every node.
type statements struct{ byID sync.Map }

var verbAndTable = regexp.MustCompile(`^(\w+)(?:.*? (?:FROM|INTO))? (\w+)`)

func (s *statements) learn(request, answer frame) {
	const kindBytes = 4
	if request.opcode() != opPrepare || answer.opcode() != opResult {
		return
	}
	if match := verbAndTable.FindSubmatch(longString(request.body())); match != nil {
		s.byID.Store(string(shortString(answer.body()[kindBytes:])), string(match[1])+" "+string(match[2]))
	}
}

// op names a prepared statement, or the first of a batch of them.
func (s *statements) op(request frame) string {
	const batchHeaderBytes = 4 // its type, its count, and whether the first is prepared
	var found any
	switch body := request.body(); {
	case request.opcode() == opExecute:
		found, _ = s.byID.Load(string(shortString(body)))
	case request.opcode() == opBatch && body[batchHeaderBytes-1] == 1:
		found, _ = s.byID.Load(string(shortString(body[batchHeaderBytes:])))
	}
	op, _ := found.(string)
	return op
}
