package main

import (
	"strings"
	"testing"
)

func TestWebhooksAreRefusedBesideAProcedure(t *testing.T) {
	var cli commands
	if _, err := newParser(&cli).Parse([]string{"storedproc", "--procedure=reserve", "--webhook-url=http://127.0.0.1"}); err != nil {
		t.Fatal(err)
	}
	if err := cli.Storedproc.backendFlags.check(cli.Storedproc.statusFlags); err == nil || !strings.Contains(err.Error(), "logs no events") {
		t.Fatalf("got %v", err)
	}
}
