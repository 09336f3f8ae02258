package localstack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	"cartq/pkg/pause"
)

// PostgresPair is a primary with a synchronous standby. A failover swaps the two
// fields, and each server keeps its address.
type PostgresPair struct{ Primary, Standby *Postgres }

// StartPostgresPair starts an empty primary and its standby. Each setting is "name=value".
func StartPostgresPair(ctx context.Context, settings ...string) (_ *PostgresPair, err error) {
	pair := &PostgresPair{}
	if pair.Primary, err = StartPostgres(ctx, settings...); err != nil {
		return nil, err
	}
	defer stopOnError(&err, pair.Stop)
	if pair.Standby, err = newPostgres("standby", pair.Primary.password, settings); err != nil {
		return nil, err
	}
	if err := pair.Replicate(ctx); err != nil {
		return nil, err
	}
	return pair, nil
}

// NewDatabase creates an empty database and returns a URL with both hosts, the standby first.
func (p *PostgresPair) NewDatabase(ctx context.Context) (string, error) {
	onPrimary, err := p.Primary.NewDatabase(ctx)
	if err != nil {
		return "", err
	}
	both, err := url.Parse(onPrimary)
	if err != nil {
		return "", err
	}
	both.Host = p.Standby.address() + "," + both.Host
	return both.String(), p.AwaitStandby(ctx)
}

// Promote makes the standby the primary. It leaves the old one as it is, and commits
// wait for no standby until Replicate.
func (p *PostgresPair) Promote(ctx context.Context) error {
	if err := p.Standby.Set(ctx, "synchronous_standby_names", ""); err != nil {
		return err
	}
	if err := p.Standby.exec(ctx, "SELECT pg_promote()"); err != nil {
		return err
	}
	p.Primary, p.Standby = p.Standby, p.Primary
	return nil
}

// Replicate makes the standby anew from a copy of the primary, and returns once
// it has every commit and each further one waits for it.
func (p *PostgresPair) Replicate(ctx context.Context) error {
	standby := p.Standby
	if standby.Running() {
		if err := standby.Crash(); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(standby.data()); err != nil {
		return err
	}
	err := finish(ctx, standby.program("pg_basebackup", "--dbname", p.Primary.adminDSN, "--pgdata", standby.data(),
		"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"))
	if err != nil {
		return err
	}
	if err := standby.Start(ctx); err != nil {
		return err
	}
	if err := p.Primary.Set(ctx, "synchronous_standby_names", "*"); err != nil {
		return err
	}
	return p.AwaitStandby(ctx)
}

// AwaitStandby returns once the standby is synchronous and has every commit.
func (p *PostgresPair) AwaitStandby(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	const synchronous = `DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync'); END $$`
	for p.Primary.exec(ctx, synchronous) != nil {
		if err := pause.For(ctx, probeInterval); err != nil {
			return fmt.Errorf("the standby did not become synchronous: %w; its log ends:\n%s", err, p.Standby.LogTail())
		}
	}
	// This commit returns when the standby has applied it, and so all that came before.
	return p.Primary.exec(ctx, "SET synchronous_commit = remote_apply; COMMENT ON DATABASE postgres IS 'replicated'")
}

// Stop stops both servers and removes their data.
func (p *PostgresPair) Stop() error {
	err := p.Primary.Stop()
	if p.Standby != nil {
		err = errors.Join(err, p.Standby.Stop())
	}
	return err
}
