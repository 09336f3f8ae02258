package cassandra

import (
	"reflect"
	"strings"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

func TestAURLGivesHostsCredentialsAndTLS(t *testing.T) {
	cluster := must(parseURL("scylla://ann%40shop:p@ss/w%25rd?@a,[::1]:9042,c:9142/Shop_1?tls_ca=/etc/ca.pem&tls_server_name=db"))(t)
	want(t, "the place", []any{cluster.Hosts, cluster.Port, cluster.Keyspace}, []any{[]string{"a", "[::1]:9042", "c:9142"}, 9142, "Shop_1"})
	want(t, "the credentials", cluster.Authenticator, gocql.PasswordAuthenticator{Username: "ann@shop", Password: "p@ss/w%rd?"})
	secure := cluster.SslOpts
	want(t, "TLS", []any{secure.CaPath, secure.ServerName, secure.EnableHostVerification, secure.InsecureSkipVerify}, []any{"/etc/ca.pem", "db", true, false})
	for options, secured := range map[string]bool{"": false, "?tls=false": false, "?tls=true": true} {
		want(t, "TLS with "+options, must(parseURL("cassandra://a/shop"+options))(t).SslOpts != nil, secured)
	}
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for address, cause := range map[string]string{
		"cassandra://ann:secret@a":                         "must look like",
		"cassandra://ann:secret@/shop":                     "must look like",
		"cassandra://ann:secret/shop":                      "must look like",
		"cassandra://ann:secret@a/sh\"op":                  "must look like",
		"cassandra://ann:%secret@a/shop":                   "%25",
		"cassandra://ann@a/shop?password=secret":           `"password"`,
		"cassandra://ann:secret@a/shop?tls=maybe":          "tls must be",
		"cassandra://ann:secret@a/shop?tls=false&tls_ca=x": "tls must be",
	} {
		if _, err := parseURL(address); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want an error with %q", address, err, cause)
		}
	}
}

func want(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}
