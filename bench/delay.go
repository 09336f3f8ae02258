package main

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"
)

// delayed returns a URL that reaches a server a fixed time later on each call.
// It relays bytes without parsing them: an HTTP proxy would take a fifth of the
// machine from the servers that are being measured.
func (r *run) delayed(url string, by time.Duration) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.atEnd(listener.Close)
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(caller, strings.TrimPrefix(url, "http://"), by)
		}
	}()
	return "http://" + listener.Addr().String()
}

func relay(caller net.Conn, address string, delay time.Duration) {
	defer caller.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	// On an HTTP/1.1 connection, the first bytes after an answer start a call.
	var inCall atomic.Bool
	go func() {
		defer server.Close()
		copyWith(server, caller, func() {
			if !inCall.Swap(true) {
				time.Sleep(delay)
			}
		})
	}()
	copyWith(caller, server, func() { inCall.Store(false) })
}

// copyWith calls before ahead of each write, until either end fails.
func copyWith(to io.Writer, from io.Reader, before func()) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		before()
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
