package main

import (
	"fmt"
	"regexp"
	"time"
)

// awsFlags are those of the roles that use DynamoDB and Kinesis.
type awsFlags struct {
	Prefix string `default:"cartq" help:"Starts every table and stream name."`
}

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,100}$`)

func (f *awsFlags) check() error {
	if !prefixPattern.MatchString(f.Prefix) {
		return fmt.Errorf("--prefix must be 1 to 100 letters, digits, dots, dashes or underscores, not %q", f.Prefix)
	}
	return nil
}

type statusFlags struct {
	StatusRetention time.Duration `default:"24h" help:"How long a request's status, and so its idempotency key, is kept. Give every role the same."`
}

func (f *statusFlags) check() error {
	return checkBetween("--status-retention", f.StatusRetention, time.Second, maxRetention)
}

const maxRetention = 100 * 365 * 24 * time.Hour

func checkBetween[T int | time.Duration](flag string, value, low, high T) error {
	if value < low || value > high {
		return fmt.Errorf("%s must be from %v to %v, not %v", flag, low, high, value)
	}
	return nil
}
