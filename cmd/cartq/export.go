package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"cartq/pkg/client"
)

type exportCmd struct {
	remote
	File string `arg:"" optional:"" default:"-" help:"The CSV file to write, or - for standard output."`

	Orders       bool      `help:"Write the orders, with a row for each item, and not the catalogue."`
	Status       string    `help:"With --orders: only those in this status."`
	UserID       string    `help:"With --orders: only this user's."`
	Reference    string    `help:"With --orders: only those with this reference."`
	Search       string    `help:"With --orders: only those with this ID, short ID, reference or payment."`
	UpdatedSince time.Time `placeholder:"TIME" help:"With --orders: only those changed since a time such as 2030-01-02T00:00:00Z."`
}

func (c *exportCmd) Run(ctx context.Context) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	export := server.Export
	filter := client.OrderFilter{
		Status: client.OrderStatus(c.Status), UserID: c.UserID, Reference: c.Reference, Search: c.Search, UpdatedSince: c.UpdatedSince,
	}
	if c.Orders {
		export = func(ctx context.Context, w io.Writer) error { return server.ExportOrders(ctx, w, filter) }
	} else if filter != (client.OrderFilter{}) {
		return errors.New("only orders can be filtered; add --orders")
	}
	if c.File == "-" {
		return c.advise(export(ctx, os.Stdout))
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
	if err := errors.Join(export(ctx, partial), partial.Close()); err != nil {
		return c.advise(err)
	}
	return os.Rename(partial.Name(), c.File)
}
