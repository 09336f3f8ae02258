package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"cartq/bench/peer"
	"cartq/localstack"
	"cartq/pkg/cart"
	"cartq/pkg/client"
)

// peerVariable holds a peer.Config, and makes this program run as that peer.
const peerVariable = "CARTQ_BENCH_PEER"

// poolSizes are tried for A, each for poolTrial.
var poolSizes = []int{2, 4, 8, 16, 32, 64}

const poolTrial = 600 * time.Millisecond

func servePeer(ctx context.Context, encoded string) error {
	var config peer.Config
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return fmt.Errorf("%s: %w", peerVariable, err)
	}
	return peer.Serve(ctx, config, slog.Default())
}

// contenders starts an aged `serve` and the peers of the given kinds, each with w's
// products on sale.
func (r *run) contenders(w workload, kinds ...peer.Kind) []*server {
	return append([]*server{r.aged(w)}, r.peers(w, kinds...)...)
}

func (r *run) peers(w workload, kinds ...peer.Kind) (servers []*server) {
	if r.alone {
		return nil
	}
	for _, kind := range kinds {
		config := peer.Config{Kind: kind}
		switch kind {
		case peer.Procedure:
			servers = append(servers, r.bestPool(w, func(s *server) *server { return s }))
			continue
		case peer.Script, peer.PooledScript:
			config.Store = r.valkey()
		}
		s, _ := r.startPeer(config)
		r.stock(w.Catalog, s)
		servers = append(servers, s)
	}
	return servers
}

// bestPool returns A at the pool size that is fastest on w, when shoppers use it as they do in as.
func (r *run) bestPool(w workload, as func(*server) *server) *server {
	config := peer.Config{Kind: peer.Procedure, Store: r.agedPostgres()}
	var bestSize int
	var bestRate float64
	for i, size := range poolSizes {
		config.PoolSize = size
		s, process := r.startPeer(config)
		if i == 0 {
			r.stock(w.Catalog, s)
		}
		s = as(s)
		r.flatOut(s, w, poolTrial/3)
		if rate := r.flatOut(s, w, poolTrial); rate > bestRate {
			bestSize, bestRate = size, rate
		}
		s.sender.Close()
		check(process.Stop())
	}
	config.PoolSize = bestSize
	s, _ := r.startPeer(config)
	s.note = fmt.Sprintf("(pool of %d)", bestSize)
	return as(s)
}

func (r *run) startPeer(config peer.Config, env ...string) (*server, *localstack.Process) {
	self := must(os.Executable())
	config.Key = rand.Text()
	process := r.start("peer "+string(config.Kind), func(host, port string) *exec.Cmd {
		config.Address = net.JoinHostPort(host, port)
		cmd := exec.Command(self)
		// No inherited AWS setting may lead a peer to a real account.
		cmd.Env = append(env, peerVariable+"="+string(must(json.Marshal(config))))
		return cmd
	})
	s := r.connect(string(config.Kind), process.URL, config.Key)
	if config.Kind != peer.Ceiling && config.Kind != peer.Recipe { // neither keeps outcomes
		r.checkHonest(s)
	}
	return s, process
}

// checkHonest aborts unless a peer does the work that it is timed on.
func (r *run) checkHonest(s *server) {
	catalog := peer.Catalog{Prefix: rand.Text(), Count: 1, Units: 2}
	r.stock(catalog, s)
	shop := must(client.New(client.Config{URL: s.url, Key: s.key, Attempts: 1}))
	defer shop.Close()
	basket := client.Basket{UserID: catalog.Prefix, Items: []client.Item{{SKU: catalog.SKU(0), Quantity: 1}}}
	for _, step := range []struct {
		key  string
		want cart.Status
	}{{"a", cart.Succeeded}, {"a", cart.Succeeded}, {"b", cart.Succeeded}, {"c", cart.Rejected}, {"a", cart.Succeeded}} {
		got := must(shop.Add(r.ctx, basket, client.WithKey(step.key)))
		require(got.Status == step.want, "peer %s, with two units, answered key %s with %s", s.name, step.key, got.Status)
	}
}

// valkey starts a server that syncs every write, and returns its address. Log
// rewrites and snapshots are off, which spares it their forks.
func (r *run) valkey() string {
	program, err := exec.LookPath("valkey-server")
	if err != nil {
		program, err = exec.LookPath("redis-server")
	}
	require(err == nil, "peer B needs valkey-server or redis-server on PATH")
	dir := must(os.MkdirTemp(r.dir, "valkey-"))
	process := r.start("valkey", func(host, port string) *exec.Cmd {
		return exec.Command(program, "--bind", host, "--port", port, "--dir", dir,
			"--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0", "--save", "")
	})
	return strings.TrimPrefix(process.URL, "http://")
}

func (r *run) start(name string, command func(host, port string) *exec.Cmd) *localstack.Process {
	process := must(localstack.NewProcess(name, r.dir, command))
	r.atEnd(process.Stop)
	check(process.Start(r.ctx))
	return process
}
