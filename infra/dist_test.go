//go:build infra

package infra

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"cartq/localstack"
	"cartq/pkg/client"
)

const testVersion = "v1.2.3-test"

func TestInstalledBinariesSell(t *testing.T) {
	t.Parallel()
	t.Run("from the archive", func(t *testing.T) { useInstalled(t, unpackArchive(t)) })
	t.Run("from a clone", func(t *testing.T) { useInstalled(t, buildClone(t)) })
}

func unpackArchive(t *testing.T) string {
	dir, name := t.TempDir(), fmt.Sprintf("cartq_%s_%s_%s", testVersion, runtime.GOOS, runtime.GOARCH)
	dist := exec.Command("./dist.sh", runtime.GOOS+"/"+runtime.GOARCH)
	dist.Env = append(os.Environ(), "VERSION="+testVersion, "DIST="+dir)
	run(t, dist)

	archive := filepath.Join(dir, name+".tar.gz")
	var want string
	for _, file := range []string{name + ".tar.gz", "cartq-client-" + testVersion[1:] + ".tgz"} {
		want += fmt.Sprintf("%x  %s\n", sha256.Sum256(must(os.ReadFile(filepath.Join(dir, file)))(t)), file)
	}
	if got := string(must(os.ReadFile(filepath.Join(dir, "SHA256SUMS")))(t)); got != want {
		t.Errorf("SHA256SUMS has %q, want %q", got, want)
	}
	run(t, exec.Command("tar", "-xzf", archive, "-C", dir))
	binary := filepath.Join(dir, name, "cartq")
	if !slices.Contains(must(buildinfo.ReadFile(binary))(t).Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Error("the binary is not static")
	}
	return binary
}

// buildClone builds what is committed, and deletes the source.
func buildClone(t *testing.T) string {
	clone, binary := t.TempDir(), filepath.Join(t.TempDir(), "cartq")
	run(t, exec.Command("git", "clone", "--quiet", "file://"+must(localstack.Root(t.Context()))(t), clone))
	run(t, exec.Command("make", "-C", clone, "build", "VERSION="+testVersion))
	check(t, os.Rename(filepath.Join(clone, "bin", "cartq"), binary))
	check(t, os.RemoveAll(clone))
	return binary
}

// useInstalled sells with no setting but the folder, then backs up and restores.
func useInstalled(t *testing.T, binary string) {
	dir := t.TempDir()
	cartq := func(args ...string) *exec.Cmd {
		cmd := isolated(t, nil, binary, args...)
		cmd.Dir = dir
		return cmd
	}
	serve := func(data string) string {
		server := newServer(t, "serve", func(host, port string) *exec.Cmd {
			return cartq("serve", "--data", data, "--listen", net.JoinHostPort(host, port))
		})
		check(t, server.Start(t.Context()))
		awaitReady(t, server.URL)
		return server.URL
	}
	if got := string(run(t, cartq("version"))); !strings.HasPrefix(got, "cartq "+testVersion+" ") {
		t.Errorf("the version is %q", got)
	}

	url, keys := serve("data"), map[string]string{}
	for line := range strings.FieldsSeq(string(must(os.ReadFile(filepath.Join(dir, "data", "keys.env")))(t))) {
		name, key, _ := strings.Cut(line, "=")
		keys[name] = key
	}
	purchase(t, url, keys["CARTQ_STOREFRONT_KEY"], keys["CARTQ_ADMIN_KEY"])

	run(t, cartq("backup", "--data", "data", "copy"))
	restored := connect(t, serve("copy"), keys["CARTQ_STOREFRONT_KEY"])
	if orders := must(client.Collect(restored.UserOrders(t.Context(), "ann")))(t); len(orders) != 1 || orders[0].Status != client.Paid {
		t.Errorf("the backup has the orders %+v", orders)
	}
}
