package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"cartq/localstack"
)

// The commands run as written, but with their data and binary in a temporary
// folder, and on a free port instead of 8080.
func TestTheReadmesCommandsWork(t *testing.T) {
	t.Parallel()
	root, dir := must(localstack.Root(t.Context()))(t), t.TempDir()
	readme := string(must(os.ReadFile(filepath.Join(root, "README.md")))(t))
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readme, -1)
	if len(blocks) != 2 {
		t.Fatalf("the README has %d blocks of commands, and this test knows 2", len(blocks))
	}
	shell := func(script string, env ...string) *exec.Cmd {
		command := exec.Command("sh", "-ec", script)
		command.Dir, command.Env = dir, append(os.Environ(), env...)
		return command
	}
	server := must(localstack.NewProcess("make-run", dir, func(host, port string) *exec.Cmd {
		command := shell("exec "+blocks[0][1], "CARTQ_LISTEN="+host+":"+port,
			"CARTQ_DATA="+filepath.Join(dir, "data"), "BIN="+filepath.Join(dir, "bin"))
		command.Dir = root
		return command
	}))(t)
	check(t, server.Launch())
	defer func() { _ = server.Stop() }() // make reports the signal as a failure

	var printed string
	for deadline := time.Now().Add(5 * time.Minute); printed == ""; time.Sleep(100 * time.Millisecond) {
		if !server.Running() || time.Now().After(deadline) {
			t.Fatalf("make run printed no curl line:\n%s", server.LogTail())
		}
		printed = regexp.MustCompile("(?m)^curl .*\n").FindString(server.Log())
	}
	for script, wants := range map[string][]string{
		printed:      {`"succeeded"`},
		blocks[1][1]: {`"succeeded"`, `"status":"created"`, `"total":"25.00"`},
	} {
		output, err := shell(strings.ReplaceAll(script, "http://127.0.0.1:8080", server.URL), "CARTQ_URL="+server.URL).CombinedOutput()
		for _, want := range wants {
			if err != nil || !strings.Contains(string(output), want) {
				t.Fatalf("%s\n%v\n%s\nwant %s", script, err, output, want)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	root := must(localstack.Root(t.Context()))(t)
	for _, page := range append(must(filepath.Glob(filepath.Join(root, "docs", "*.md")))(t), filepath.Join(root, "README.md")) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllSubmatch(must(os.ReadFile(page))(t), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1]))); err != nil {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), link[1])
			}
		}
	}
}
