package main

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
)

func TestThePrintedLineWorksUntilTheStop(t *testing.T) {
	t.Run("roles", func(t *testing.T) { tryThePrintedLine(t, 0) })
	t.Run("instances", func(t *testing.T) { tryThePrintedLine(t, 2) })
}

func tryThePrintedLine(t *testing.T, instances int) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	go func() { out.CloseWithError(run(ctx, "", instances, out)) }()

	var curl string
	for lines := bufio.NewScanner(printed); !strings.HasPrefix(curl, "curl"); curl = strings.TrimSpace(lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("no curl line was printed: %v", lines.Err())
		}
	}
	if answer, err := exec.Command("sh", "-c", curl).Output(); err != nil || !strings.Contains(string(answer), `"succeeded"`) {
		t.Errorf("%s: %s, %v", curl, answer, err)
	}
	stop()
	if _, err := io.Copy(io.Discard, printed); err != nil {
		t.Errorf("the stop was not clean: %v", err)
	}
	if exec.Command("sh", "-c", curl).Run() == nil {
		t.Error("the API still answers")
	}
}
