package cassandra

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// IsURL reports whether a database's URL is for this store.
func IsURL(address string) bool {
	return strings.HasPrefix(address, "cassandra://") || strings.HasPrefix(address, "scylla://")
}

const hostPattern = `(?:[\w.-]+|\[[\w.:]+\])(?::\d+)?`

// urlPattern takes a list of hosts, which url.Parse does not. All up to the last @ is the
// user and the password, so no part of a password can end up in an error about a host.
var urlPattern = regexp.MustCompile(`^\w+://(?:(.*)@)?(` + hostPattern + `(?:,` + hostPattern + `)*)/(\w{1,48})(?:\?([^@]*))?$`)

// urlSettings is what a URL says.
type urlSettings struct {
	*gocql.ClusterConfig
	// acceptsPeriodicSync lets a cluster be used that can lose commits in a power cut.
	acceptsPeriodicSync bool
}

// parseURL returns the settings in a URL. Its errors never quote the URL.
func parseURL(address string) (*urlSettings, error) {
	parts := urlPattern.FindStringSubmatch(address)
	if parts == nil {
		return nil, errors.New("the database's URL must look like cassandra://user:password@host1,host2:9042/keyspace")
	}
	cluster := &urlSettings{ClusterConfig: gocql.NewCluster(strings.Split(parts[2], ",")...)}
	cluster.Keyspace = parts[3]
	if _, port, err := net.SplitHostPort(cluster.Hosts[len(cluster.Hosts)-1]); err == nil {
		cluster.Port, _ = strconv.Atoi(port) // for the hosts that have none, and those that the driver finds
	}

	user, password, _ := strings.Cut(parts[1], ":")
	user, userErr := url.PathUnescape(user)
	password, passwordErr := url.PathUnescape(password)
	options, optionsErr := url.ParseQuery(parts[4])
	if errors.Join(userErr, passwordErr, optionsErr) != nil {
		return nil, errors.New("in the database's URL, write % as %25 and ; as %3B")
	}
	if user != "" {
		cluster.Authenticator = gocql.PasswordAuthenticator{Username: user, Password: password}
	}
	cluster.acceptsPeriodicSync = options.Get("periodic_sync") == "accept"
	if options.Del("periodic_sync"); len(options) == 0 {
		return cluster, nil
	}

	secure := &gocql.SslOptions{Config: &tls.Config{MinVersion: tls.VersionTLS12}, EnableHostVerification: true}
	var enabled string
	settings := map[string]*string{
		"tls": &enabled, "tls_ca": &secure.CaPath, "tls_cert": &secure.CertPath, "tls_key": &secure.KeyPath, "tls_server_name": &secure.ServerName,
	}
	for name := range options {
		if settings[name] == nil {
			return nil, fmt.Errorf("the database's URL has the option %q; there are periodic_sync, tls, tls_ca, tls_cert, tls_key and tls_server_name", name)
		}
		*settings[name] = options.Get(name)
	}
	switch {
	case enabled == "" || enabled == "true":
		cluster.SslOpts = secure
	case enabled != "false" || len(options) > 1:
		return nil, errors.New("in the database's URL, tls must be true, or false with no other option")
	}
	return cluster, nil
}
