// Command local runs cartq's three roles on dynalite, kinesalite and
// PostgreSQL, all on loopback, until it is interrupted. It is `make local`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"cartq/localstack"
)

const catalogue = `sku,name,unit_price,on_hand
TEE-M,T-shirt (M),19.90,100
TEE-L,T-shirt (L),19.90,100
SNEAKER-42,Limited sneaker (42),149.00,3
`

const banner = `cartq is running at %[1]s. Put a T-shirt in a cart:

  curl '%[1]s/v1/cart-requests?wait=5s' -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"user_id":"u1","items":[{"sku":"TEE-M","quantity":1}]}'

Admin key   %[3]s
DynamoDB    %[4]s
Kinesis     %[5]s
PostgreSQL  %[6]s
Logs        %[7]s

Ctrl-C stops everything and removes the data.
`

func main() {
	port := flag.String("port", "8080", "the API's port on loopback; empty for any free one")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *port, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "local:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, port string, out io.Writer) (err error) {
	_, _ = fmt.Fprintln(out, "Starting dynalite, kinesalite, PostgreSQL and the three roles...")
	roles, err := localstack.StartRoles(ctx, localstack.RolesOptions{Prefix: "cartq", Port: port})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, roles.Stop()) }()
	if err := importCatalogue(ctx, roles); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, banner, roles.URL, roles.StorefrontKey, roles.AdminKey,
		roles.Endpoints.DynamoDB, roles.Endpoints.Kinesis, roles.Database, filepath.Dir(roles.APIs[0].LogPath))
	<-ctx.Done()
	_, _ = fmt.Fprintln(out, "Stopping...")
	return nil
}

func importCatalogue(ctx context.Context, roles *localstack.Roles) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, roles.URL+"/v1/admin/imports", strings.NewReader(catalogue))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+roles.AdminKey)
	request.Header.Set("Content-Type", "text/csv")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(response.Body)
		return fmt.Errorf("import the sample catalogue: %s: %s", response.Status, problem)
	}
	return nil
}
