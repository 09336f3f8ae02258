//go:build infra

package infra

import (
	"net"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"cartq/localstack"
)

// container is what a manifest gives the image: arguments and variables.
type container struct {
	args []string
	env  map[string]string
}

// checkSettings holds a container to what its command takes. cartq refuses an
// unknown flag by itself, but it would ignore a misspelt variable.
func (c container) checkSettings(t *testing.T) {
	t.Helper()
	help := run(t, isolated(t, nil, must(localstack.Binary())(t), c.args[0], "--help"))
	for name := range c.env {
		if strings.HasPrefix(name, "CARTQ_") && !regexp.MustCompile(`\$`+name+`\b`).Match(help) {
			t.Errorf("cartq %s does not read %s", c.args[0], name)
		}
	}
}

// network runs containers as processes, and stands in for a cluster's DNS: it
// maps each "name:port" to an address on loopback.
type network map[string]string

// command gives cartq a container's settings, with only its URLs' hosts changed.
func (n network) command(t *testing.T, c container, extraEnv ...string) *exec.Cmd {
	t.Helper()
	c.checkSettings(t)
	var env []string
	for name, value := range c.env {
		if link, err := url.Parse(value); err == nil && link.Host != "" && link.Hostname() != "127.0.0.1" {
			address, found := n[link.Host]
			if !found {
				t.Fatalf("%s of cartq %s leads to %s, where nothing answers", name, c.args[0], link.Host)
			}
			link.Host = address
			value = link.String()
		}
		env = append(env, name+"="+value)
	}
	return isolated(t, append(env, extraEnv...), must(localstack.Binary())(t), c.args...)
}

// start runs a role, which others then reach by name at the port that it listens on.
func (n network) start(t *testing.T, name string, c container) *localstack.Process {
	t.Helper()
	host, port, err := net.SplitHostPort(c.env["CARTQ_LISTEN"])
	if err != nil || host != "" {
		t.Fatalf("%s listens on %q, which other containers cannot reach", name, c.env["CARTQ_LISTEN"])
	}
	role := newServer(t, name, func(host, port string) *exec.Cmd {
		return n.command(t, c, "CARTQ_LISTEN="+net.JoinHostPort(host, port), "CARTQ_METRICS_LISTEN="+net.JoinHostPort(host, "0"))
	})
	check(t, role.Start(t.Context()))
	n[net.JoinHostPort(name, port)] = hostOf(t, role.URL)
	awaitReady(t, role.URL)
	return role
}

func hostOf(t *testing.T, link string) string { return must(url.Parse(link))(t).Host }
