package web

import (
	"net"
	"net/url"
	"strings"
)

// IsLoopback reports whether host, with or without a port, can only be this
// machine. It looks no name up, as a name's owner can point it anywhere.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}
