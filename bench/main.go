// Command bench measures cartq beside the alternatives to it, on real servers
// that it starts on loopback. docs/performance.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"cartq/localstack"
)

type options struct {
	duration time.Duration
	rounds   int
	shrink   int
	profile  string
	results  string
	earlier  string
	alone    bool
}

// String names the settings that a figure depends on.
func (o options) String() string { return fmt.Sprintf("-duration %s -rounds %d", o.duration, o.rounds) }

// trial reports whether the figures are unfit to publish.
func (o options) trial() bool { return o.shrink > 1 || o.profile != "" || o.alone }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context) error {
	if config := os.Getenv(peerVariable); config != "" {
		return servePeer(ctx, config)
	}
	root, err := localstack.Root(ctx)
	if err != nil {
		return err
	}
	var o options
	flag.DurationVar(&o.duration, "duration", 3*time.Second, "the length of one timed run")
	flag.IntVar(&o.rounds, "rounds", 3, "how many timed runs each server gets")
	flag.StringVar(&o.results, "results", filepath.Join(root, "bench", "results"), "the `folder` of results, a JSON file per scenario")
	flag.IntVar(&o.shrink, "shrink", 1, "divide the counts of products, requests and users by this; nothing is saved")
	flag.StringVar(&o.profile, "profile", "", "write CPU profiles of cartq to this `folder`; nothing is saved")
	flag.BoolVar(&o.alone, "alone", false, "leave out the peers; nothing is saved")
	flag.StringVar(&o.earlier, "earlier", "", "the last release's `binary`, for the scenario of that name")
	report := flag.Bool("report", false, "measure nothing, and write the saved results into docs/performance*.md")
	flag.Usage = usage
	flag.Parse()
	if *report {
		return writeReport(o.results, filepath.Join(root, "docs"))
	}
	if o.duration <= 0 || o.rounds < 1 || o.shrink < 1 {
		return errors.New("-duration, -rounds and -shrink must be above zero")
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	var failures []error
	for _, s := range chosen {
		if err := s.measure(ctx, o); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func usage() {
	fmt.Fprint(os.Stderr, "Usage: go run ./bench [flags] [SCENARIO...]\n\nScenarios (all of them by default):\n")
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-20s%s\n", s.name, s.about)
	}
	fmt.Fprint(os.Stderr, "\nFlags:\n")
	flag.PrintDefaults()
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return scenarios, nil
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q; flags go first, and -help lists the scenarios", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}
