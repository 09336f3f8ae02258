// Command cassandra runs one node of Apache Cassandra for tests to share. Given a
// command, it runs that with the node's URL in its environment. Given none, it
// prints the variable to export, and keeps the node up until it is interrupted.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"cartq/localstack"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(command []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	node, err := localstack.StartCassandra(ctx, localstack.CassandraOptions{Unsynced: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.Stop()) }()
	variable := localstack.CassandraVariable + "=" + node.URL.String()
	if len(command) == 0 {
		fmt.Printf("export %s\n", variable)
		<-ctx.Done()
		return nil
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), variable), os.Stdout, os.Stderr
	return cmd.Run()
}
