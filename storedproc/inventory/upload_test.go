package inventory

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/semaphore"

	"cartq/pkg/cart"
)

func TestUploadsShareABoundAndLeaveNoFile(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	room := semaphore.NewWeighted(10)
	first, err := receive(strings.NewReader("123456"), room)
	if err != nil {
		t.Fatal(err)
	}
	_, err = receive(strings.NewReader("123456"), room)
	if problem, ok := errors.AsType[*cart.Problem](err); !ok || problem.Code != "overloaded" {
		t.Errorf("past the bound: %v", err)
	}
	if left, err := os.ReadDir(os.TempDir()); err != nil || len(left) > 0 {
		t.Errorf("a kill would leave %v (%v)", left, err)
	}
	if first.discard(); !room.TryAcquire(10) {
		t.Error("the room was not given back")
	}
}
