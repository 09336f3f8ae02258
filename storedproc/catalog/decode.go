package catalog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// headBytes is how much of a file the header is looked for in.
	headBytes = 64 << 10

	encodingAdvice = "save the file as UTF-8, or name its encoding, as in --encoding Shift_JIS or --encoding windows-1252"
	notText        = "has bytes that are not text in the file's encoding (UTF-8 unless named); " + encodingAdvice
)

// decodedText is a file as UTF-8, with lines that end in a line feed.
type decodedText struct {
	io.Reader
	// head is the start of it, and valid until the first Read.
	head    []byte
	charset encoding.Encoding
}

func decode(r io.Reader, label string) (*decodedText, error) {
	charset, err := lookUpCharset(label)
	if err != nil {
		return nil, err
	}
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(charset.NewDecoder())), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, readError(err)
	}
	firstLine, _, _ := bytes.Cut(head, []byte("\n"))
	if bytes.Contains(firstLine, []byte{0}) {
		return nil, notTextAtAll()
	}
	if bytes.Contains(bytes.TrimRight(firstLine, "\r"), []byte("\r")) {
		return &decodedText{macLineEnds{text}, bytes.ReplaceAll(head, []byte("\r"), []byte("\n")), charset}, nil
	}
	return &decodedText{text, head, charset}, nil
}

// lookUpCharset leaves UTF-8 undecoded, so that a bad byte can be told from a
// name that really has U+FFFD in it.
func lookUpCharset(label string) (encoding.Encoding, error) {
	if label == "" {
		return encoding.Nop, nil
	}
	charset, err := htmlindex.Get(label)
	if err != nil {
		return nil, refuse("encoding %s is unknown; examples are UTF-8, Shift_JIS and windows-1252", excerpt(label))
	}
	if charset == unicode.UTF8 {
		return encoding.Nop, nil
	}
	return charset, nil
}

func (d *decodedText) isText(cell string) bool {
	return utf8.ValidString(cell) && (d.charset == encoding.Nop || !strings.ContainsRune(cell, utf8.RuneError))
}

// checkHead blames the bytes, if they are the likely reason that no header was found.
func (d *decodedText) checkHead() error {
	head := string(d.head)
	if len(head) == headBytes { // it may end inside a character
		head = head[:strings.LastIndexByte(head, '\n')+1]
	}
	switch {
	case bytes.Contains(d.head, []byte{0}):
		return notTextAtAll()
	case d.isText(head):
		return nil
	case d.charset == encoding.Nop:
		return refuse("the file is not UTF-8; %s", encodingAdvice)
	}
	return refuse("the file %s", notText)
}

func notTextAtAll() error {
	return refuse("the file is not UTF-8 text or an .xlsx workbook; save an .xls or a workbook with a password as CSV or plain .xlsx, " +
		"and name UTF-16 with --encoding UTF-16LE")
}

// macLineEnds is for Excel's "CSV (Macintosh)", which ends lines with CR alone.
type macLineEnds struct{ source io.Reader }

func (m macLineEnds) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}
