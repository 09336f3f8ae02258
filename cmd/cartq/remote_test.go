package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"cartq/localstack"
)

func TestAdminKeyLeavesTheDataFolderOnlyForLoopback(t *testing.T) {
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, keysFile), []byte("CARTQ_STOREFRONT_KEY=shop\nCARTQ_ADMIN_KEY=kept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[remote]string{
		{URL: "http://127.0.0.1:8080", Data: data}:                       "kept",
		{URL: "http://localhost", Data: data}:                            "kept",
		{URL: "http://[::1]:8080", Data: data}:                           "kept",
		{URL: "http://127.0.0.1:8080", Data: data, AdminKey: "new, old"}: "new",
		{URL: "https://cartq.test", AdminKey: "given"}:                   "given",
		{URL: "https://cartq.test", Data: data}:                          "",
		{URL: "http://127.0.0.1.cartq.test", Data: data}:                 "",
		{URL: "http://localhost@cartq.test", Data: data}:                 "",
		{URL: "http://127.0.0.1:8080", Data: t.TempDir()}:                "",
	} {
		key, err := flags.adminKey()
		if key != want || want == "" && (err == nil || !strings.Contains(err.Error(), "CARTQ_ADMIN_KEY")) {
			t.Errorf("%+v gave %q, %v; want %q", flags, key, err, want)
		}
	}
}

func TestImportExportAndAudit(t *testing.T) {
	binary, err := localstack.Binary()
	if err != nil {
		t.Fatal(err)
	}
	server, err := localstack.StartServe(t.Context(), localstack.ServeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	// A real server's audit is always clean, and its export does not break off.
	faulty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/admin/export" {
			w.Header().Set("Content-Length", "1000")
		}
		_, _ = w.Write([]byte(`{"ok":false,"problems":["A holds 2, but carts have 1"]}`))
	}))
	defer faulty.Close()

	dir := t.TempDir()
	const shoes = "sku,name,price,qty,colour\n007,\x8c\x43,19.90,5,red\n" // the name is in Shift_JIS
	if err := os.WriteFile(filepath.Join(dir, "shoes.csv"), []byte(shoes), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args, stdin, want string
		fails             bool
	}{
		{args: "import shoes.csv --encoding Shift_JIS --dry-run", want: "1 to create"},
		{args: "import shoes.csv --encoding Shift_JIS", want: "1 created, 0 updated, 0 unchanged.\nIgnored columns: \"colour\""},
		{args: "import -", stdin: "sku,on_hand\n007,many\n", want: "line 2", fails: true},
		{args: "import missing.csv", want: "missing.csv", fails: true},
		{args: "export", want: "007,靴,19.90"},
		{args: "export all.csv"},
		{args: "export all.csv --url " + faulty.URL, want: "unexpected EOF", fails: true},
		{args: "import all.csv", want: "0 created, 0 updated, 1 unchanged"},
		{args: "audit", want: "clean"},
		{args: "audit --url " + faulty.URL, want: "A holds 2", fails: true},
		{args: "audit --admin-key " + server.StorefrontKey, want: "set CARTQ_ADMIN_KEY", fails: true},
	} {
		cmd := exec.CommandContext(t.Context(), binary, strings.Fields(step.args)...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(step.stdin)
		cmd.Env = []string{"CARTQ_URL=" + server.URL, "CARTQ_ADMIN_KEY=" + server.AdminKey}
		output, err := cmd.CombinedOutput()
		if (err != nil) != step.fails || !strings.Contains(string(output), step.want) {
			t.Errorf("cartq %s gave %v and:\n%s\nwant %q", step.args, err, output, step.want)
		}
	}
}
