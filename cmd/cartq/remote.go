package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"

	"cartq/pkg/client"
	"cartq/pkg/web"
)

// remote holds the flags of the commands that are clients of a running server.
type remote struct {
	URL      string  `default:"http://127.0.0.1:8080" help:"The running server."`
	AdminKey keyList `placeholder:"KEY" help:"An admin key. For a server on this machine, it is otherwise read from the data folder."`
	Data     string  `default:"./data" help:"The data folder of a server on this machine."`
}

func (r *remote) connect() (*client.Client, error) {
	key, err := r.adminKey()
	if err != nil {
		return nil, err
	}
	// Few attempts, as someone is waiting at a terminal.
	return client.New(client.Config{URL: r.URL, Key: key, Attempts: 3})
}

func (r *remote) adminKey() (string, error) {
	if key := r.AdminKey.first(); key != "" {
		return key, nil
	}
	server, err := url.Parse(r.URL)
	if err != nil || server.Host == "" {
		return "", fmt.Errorf("--url must look like http://127.0.0.1:8080, not %q", r.URL)
	}
	// The data folder's key belongs to a local server, and must go to no other.
	if !web.IsLoopback(server.Host) {
		return "", fmt.Errorf("set CARTQ_ADMIN_KEY to an admin key of %s", server.Host)
	}
	const advice = "set CARTQ_ADMIN_KEY, or point --data at the server's data folder"
	keys, err := readKeys(r.Data)
	if err != nil {
		return "", fmt.Errorf("no admin key: %s (%w)", advice, err)
	}
	if key := keys[adminKeyName].first(); key != "" {
		return key, nil
	}
	return "", fmt.Errorf("no admin key in %s: %s", filepath.Join(r.Data, keysFile), advice)
}

// advise adds what the operator can do about a failed call.
func (r *remote) advise(err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return fmt.Errorf("nothing answers at %s: start \"cartq serve\", or give the server's --url (%w)", r.URL, network.Err)
	}
	problem, ok := errors.AsType[*client.Problem](err)
	switch {
	case !ok:
		return err
	case problem.Code == client.CodeUnexpectedAnswer:
		return fmt.Errorf("%w; check that --url %s is the API's address", err, r.URL)
	case problem.Status == http.StatusUnauthorized, problem.Status == http.StatusForbidden && problem.Code != "blocked":
		return fmt.Errorf("%s does not take this key as an admin key: set CARTQ_ADMIN_KEY to one of its own, "+
			"or leave it unset and point --data at its data folder", r.URL)
	}
	return err
}
