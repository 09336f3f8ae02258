package localstack

import (
	"context"
	"errors"
	"os"
	"path/filepath"
)

// InstallTypeScriptClient packs clients/typescript, and makes an empty folder a Node
// project that has installed the packed file and some other packages.
func InstallTypeScriptClient(ctx context.Context, dir string, packages ...string) error {
	root, rootErr := Root(ctx)
	npm, npmErr := findProgram("npm", "npm")
	err := errors.Join(rootErr, npmErr, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type":"module"}`), 0o600))
	if err != nil {
		return err
	}
	if err := finish(ctx, command(root, nil, "clients/typescript/pack.sh", dir, "1.0.0")); err != nil {
		return err
	}
	install := []string{"install", "--prefer-offline", "--ignore-scripts", "--no-audit", "./cartq-client-1.0.0.tgz"}
	return finish(ctx, command(dir, nil, npm, append(install, packages...)...))
}
