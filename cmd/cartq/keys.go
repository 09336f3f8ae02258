package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"cartq/pkg/web"
)

const (
	// keysFile, in the data folder, has the keys that serve made. A shell can source it.
	keysFile = "keys.env"

	minKeyLength = 16

	storefrontKeyName = "CARTQ_STOREFRONT_KEY"
	adminKeyName      = "CARTQ_ADMIN_KEY"
	backendKeyName    = "CARTQ_BACKEND_KEY"
)

// keyList is a comma-separated list of keys: several are valid while one
// replaces another.
type keyList string

func (k keyList) all() []string { return web.CleanKeys(strings.Split(string(k), ",")) }

// first is the key to send, so that one variable suits a server and its clients.
func (k keyList) first() string {
	if keys := k.all(); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

func (k keyList) set() web.Keys { return web.NewKeys(k.all()...) }

func (k keyList) require(name string) error {
	if k.first() == "" {
		return fmt.Errorf("%s is not set, and there is no built-in key; make one with: openssl rand -hex 24", name)
	}
	if slices.ContainsFunc(k.all(), func(key string) bool { return len(key) < minKeyLength }) {
		return fmt.Errorf("%s has a key of fewer than %d characters, which could be guessed; make one with: openssl rand -hex 24", name, minKeyLength)
	}
	return nil
}

type apiKeys struct {
	StorefrontKey keyList `placeholder:"KEYS" help:"Opens /v1. A comma-separated list, for rotation."`
	AdminKey      keyList `placeholder:"KEYS" help:"Opens /v1/admin and the console too. A comma-separated list."`
}

type backendKey struct {
	BackendKey keyList `placeholder:"KEYS" help:"Opens the backend. It accepts all of a comma-separated list; its callers send the first."`
}

// readKeys returns the keys in a data folder by name.
func readKeys(dir string) (map[string]keyList, error) {
	text, err := os.ReadFile(filepath.Join(dir, keysFile))
	keys := map[string]keyList{}
	for line := range strings.Lines(string(text)) {
		if name, value, found := strings.Cut(strings.TrimSpace(line), "="); found {
			keys[name] = keyList(value)
		}
	}
	return keys, err
}

func writeKeys(dir string, keys map[string]keyList) error {
	var text []byte
	for _, name := range []string{storefrontKeyName, adminKeyName} {
		if keys[name] != "" {
			text = fmt.Appendf(text, "%s=%s\n", name, keys[name])
		}
	}
	return renameio.WriteFile(filepath.Join(dir, keysFile), text, 0o600, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
}

// fill takes the keys that were not given from the data folder, making them the first time.
func (k *apiKeys) fill(dir string, log *slog.Logger) error {
	stored, err := readKeys(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	made := false
	for name, key := range map[string]*keyList{storefrontKeyName: &k.StorefrontKey, adminKeyName: &k.AdminKey} {
		if key.first() == "" {
			if stored[name].first() == "" {
				stored[name], made = keyList(rand.Text()), true
			}
			*key = stored[name]
		}
		if err := key.require(name); err != nil {
			return err
		}
	}
	if !made {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("making the data folder, for the keys that were not given: %w", err)
	}
	log.Info("made the missing keys", "file", filepath.Join(dir, keysFile))
	return writeKeys(dir, stored)
}
