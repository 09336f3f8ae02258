// Command local runs a deployment of cartq on loopback until it is interrupted: the
// three roles, or several instances on PostgreSQL alone. It is `make local`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"cartq/localstack"
	"cartq/pkg/client"
)

const catalogue = `sku,name,unit_price,on_hand
TEE-M,T-shirt (M),19.90,100
TEE-L,T-shirt (L),19.90,100
SNEAKER-42,Limited sneaker (42),149.00,3
`

const banner = `cartq is running at %[1]s. Put a T-shirt in a cart:

  curl '%[1]s/v1/cart-requests?wait=5s' -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"user_id":"u1","items":[{"sku":"TEE-M","quantity":1}]}'

Admin key   %[3]s
%[4]s

Ctrl-C stops everything and removes the data.
`

func main() {
	port := flag.String("port", "8080", "the API's port on loopback; empty for any free one")
	instances := flag.Int("instances", 0, "run `N` of cartq serve behind HAProxy, on a primary and a standby, instead of the three roles")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *port, *instances, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "local:", err)
		os.Exit(1)
	}
}

// deployment is what was started.
type deployment struct {
	localstack.Keys
	url string
	// parts are the banner's lines about its servers.
	parts string
	stop  func() error
}

func startRoles(ctx context.Context, port string, out io.Writer) (deployment, error) {
	_, _ = fmt.Fprintln(out, "Starting dynalite, kinesalite, PostgreSQL and the three roles...")
	roles, err := localstack.StartRoles(ctx, localstack.RolesOptions{Prefix: "cartq", Port: port})
	if err != nil {
		return deployment{}, err
	}
	parts := fmt.Sprintf("DynamoDB    %s\nKinesis     %s\nPostgreSQL  %s\nLogs        %s",
		roles.Endpoints.DynamoDB, roles.Endpoints.Kinesis, roles.Database, filepath.Dir(roles.APIs[0].LogPath))
	return deployment{roles.Keys, roles.URL, parts, roles.Stop}, nil
}

func startInstances(ctx context.Context, port string, count int, out io.Writer) (deployment, error) {
	_, _ = fmt.Fprintf(out, "Starting PostgreSQL with a standby, %d instances and HAProxy...\n", count)
	in, err := localstack.StartInstances(ctx, localstack.InstancesOptions{Count: count, Port: port})
	if err != nil {
		return deployment{}, err
	}
	var parts string
	for _, instance := range in.Processes {
		parts += fmt.Sprintf("Instance    %s, process %d\n", instance.URL, instance.PID())
	}
	parts += fmt.Sprintf("PostgreSQL  %s\nLogs        %s", in.Database, filepath.Dir(in.Processes[0].LogPath))
	return deployment{in.Keys, in.URL, parts, in.Stop}, nil
}

func run(ctx context.Context, port string, instances int, out io.Writer) (err error) {
	var d deployment
	if instances > 0 {
		d, err = startInstances(ctx, port, instances, out)
	} else {
		d, err = startRoles(ctx, port, out)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.stop()) }()
	if err := importCatalogue(ctx, d); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, banner, d.url, d.StorefrontKey, d.AdminKey, d.parts)
	<-ctx.Done()
	_, _ = fmt.Fprintln(out, "Stopping...")
	return nil
}

func importCatalogue(ctx context.Context, d deployment) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	admin, err := client.New(client.Config{URL: d.url, Key: d.AdminKey})
	if err != nil {
		return err
	}
	defer admin.Close()
	if _, err := admin.Import(ctx, strings.NewReader(catalogue), client.ImportOptions{}); err != nil {
		return fmt.Errorf("import the sample catalogue: %w", err)
	}
	return nil
}
