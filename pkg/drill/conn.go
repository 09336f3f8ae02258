package drill

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"strconv"
	"time"
)

// maxAnswerBytes bounds what a wrong URL can make a connection hold.
const maxAnswerBytes = 1 << 20

// conn is one keep-alive HTTP/1.1 connection, used by one call at a time.
// net/http's client costs about as much CPU per call as the server that it
// would be measuring, which is why this exists.
type conn struct {
	socket  net.Conn
	reader  *bufio.Reader
	request []byte
	body    bytes.Buffer
	usedAt  time.Time
	// spent says that the connection cannot carry another call.
	spent bool
}

// head is what matters of an answer's status line and headers.
type head struct {
	status  int
	length  int64 // -1 when the answer does not say
	chunked bool
}

// exchange writes c.request, and reads the answer's body into c.body.
func (c *conn) exchange(timeout time.Duration) (status int, err error) {
	defer func() { c.spent = c.spent || err != nil }()
	c.usedAt = time.Now()
	if err := c.socket.SetDeadline(c.usedAt.Add(timeout)); err != nil {
		return 0, err
	}
	if _, err := c.socket.Write(c.request); err != nil {
		return 0, err
	}
	answer, err := c.readHead()
	if err != nil {
		return 0, err
	}
	return answer.status, c.readBody(answer)
}

func (c *conn) readHead() (head, error) {
	answer := head{length: -1}
	line, err := c.reader.ReadSlice('\n')
	if err != nil {
		return answer, err
	}
	code, isHTTP := bytes.CutPrefix(line, []byte("HTTP/1.1 "))
	if answer.status, err = strconv.Atoi(string(code[:min(3, len(code))])); !isHTTP || err != nil {
		return answer, fmt.Errorf("the answer is not HTTP/1.1: it starts with %.40q", line)
	}
	for {
		if line, err = c.reader.ReadSlice('\n'); err != nil {
			return answer, err
		}
		name, value, isHeader := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch {
		case !isHeader:
			return answer, nil
		case bytes.EqualFold(name, []byte("Content-Length")):
			if answer.length, err = strconv.ParseInt(string(value), 10, 64); err != nil {
				return answer, fmt.Errorf("the answer's Content-Length: %w", err)
			}
		case bytes.EqualFold(name, []byte("Transfer-Encoding")):
			answer.chunked = true
		case bytes.EqualFold(name, []byte("Connection")):
			c.spent = bytes.EqualFold(value, []byte("close"))
		}
	}
}

func (c *conn) readBody(answer head) error {
	c.body.Reset()
	var body io.Reader = c.reader
	switch {
	case answer.chunked:
		body = httputil.NewChunkedReader(c.reader)
	case answer.length >= 0:
		body = io.LimitReader(c.reader, answer.length)
	default:
		c.spent = true // the body runs to the end of the connection
	}
	n, err := c.body.ReadFrom(io.LimitReader(body, maxAnswerBytes+1))
	switch {
	case err != nil:
		return err
	case n > maxAnswerBytes:
		return fmt.Errorf("the answer is longer than %d bytes", maxAnswerBytes)
	case answer.chunked:
		return c.skipTrailers()
	case n < answer.length:
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (c *conn) skipTrailers() error {
	for {
		if line, err := c.reader.ReadSlice('\n'); err != nil || len(bytes.TrimSpace(line)) == 0 {
			return err
		}
	}
}
