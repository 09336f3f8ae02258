package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
)

type exportCmd struct {
	remote
	File string `arg:"" optional:"" default:"-" help:"The CSV file to write, or - for standard output."`
}

func (c *exportCmd) Run(ctx context.Context, _ *slog.Logger) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	if c.File == "-" {
		return c.advise(server.Export(ctx, os.Stdout))
	}
	// Renaming would replace a device or a pipe instead of writing to it.
	if info, err := os.Stat(c.File); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; name one, or leave it out to write to standard output", c.File)
	}
	// A broken export must not pass for a whole one, nor replace one.
	partial, err := os.CreateTemp(filepath.Dir(c.File), filepath.Base(c.File)+".*.partial")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", c.File, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(server.Export(ctx, partial), partial.Close()); err != nil {
		return c.advise(err)
	}
	return os.Rename(partial.Name(), c.File)
}
