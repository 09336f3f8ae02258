package awsconf

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLoadNamesTheMissingRegion(t *testing.T) {
	for _, name := range []string{"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	if _, err := Load(t.Context()); err == nil || !strings.Contains(err.Error(), "AWS_REGION") {
		t.Errorf("got %v", err)
	}
}

func TestDrainGivesUpInBoundedTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, began := 0, time.Now()
		err := Drain(t.Context(), func() (int, error) { calls++; return 1, nil })
		if took := time.Since(began); err == nil || calls != maxPartialAttempts || took == 0 || took > 4*time.Second {
			t.Errorf("%d calls in %s ended with %v", calls, took, err)
		}
	})
}

func TestDrainDoesNotRepeatWhatTheSDKHasRetried(t *testing.T) {
	calls, failure := 0, errors.New("out of attempts")
	if err := Drain(t.Context(), func() (int, error) { calls++; return 1, failure }); !errors.Is(err, failure) || calls != 1 {
		t.Errorf("%d calls ended with %v", calls, err)
	}
}
