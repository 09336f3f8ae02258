package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"cartq/pkg/client"
	"cartq/pkg/web"
)

// keysFile, in the data folder, has the keys that serve made.
const keysFile = "keys.env"

// remote holds the flags of the commands that are clients of a running server.
type remote struct {
	URL      string `default:"http://127.0.0.1:8080" help:"The running server."`
	AdminKey string `placeholder:"KEY" help:"An admin key. For a server on this machine, it is otherwise read from the data folder."`
	Data     string `default:"./data" placeholder:"DIR" help:"The data folder of a server on this machine."`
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
	if key := firstKey(r.AdminKey); key != "" {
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
	path := filepath.Join(r.Data, keysFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("no admin key: %s (%w)", advice, err)
	}
	for line := range strings.Lines(string(text)) {
		if keys, found := strings.CutPrefix(line, "CARTQ_ADMIN_KEY="); found {
			return firstKey(keys), nil
		}
	}
	return "", fmt.Errorf("no admin key in %s: %s", path, advice)
}

// firstKey picks from a list, so that one variable suits a server and its clients.
func firstKey(list string) string {
	key, _, _ := strings.Cut(strings.Trim(list, ", \t\r\n"), ",")
	return strings.TrimSpace(key)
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
