BIN ?= bin
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SERVERS = npm postgres mariadbd haproxy pgbouncer pgrep
# Without these tags, the linters would skip the slow tests' code.
ALL_TAGS = cassandra,chaos,infra,peers
# sqlite/lib is translated C. Instrumenting it finds none of our races, and slows tests down. Leave out
# no other package: its copies of generic code, such as sync.Map's, would cause false reports.
RACE = -race -gcflags=modernc.org/sqlite/lib=-race=false
# The packages that have tests with the tag cassandra.
CASSANDRA_TEST = go test -tags cassandra -count=1 -p 1
CASSANDRA_TESTS = $(sort $(dir $(shell grep -rl --include='*_test.go' --exclude-dir=.tools --exclude-dir=node_modules '^//go:build cassandra' .)))

.PHONY: run build test test-cassandra lint local chaos bench fuzz dist check-infra check-peers help

## run: serve a made-up catalogue, the demo shop and the console on 127.0.0.1:8080
run: build
	@exec $(BIN)/cartq serve --demo

## build: write bin/cartq
build:
	@.ci/needs
	go build -ldflags '-X main.version=$(VERSION)' -o $(BIN)/cartq ./cmd/cartq

## test: run the unit and contract tests and a short chaos run under the race detector, and the tests of the binary
test:
	@.ci/needs $(SERVERS) chromium gcc curl
	GORACE=atexit_sleep_ms=0 go test $(RACE) $$(go list ./... | grep -v /e2e)
	@# One package at a time: beside a browser, the AWS emulators get too little CPU to answer in time.
	go test -p 1 $$(go list ./e2e/... | grep -v /e2e/chaos)
	go test $(RACE) ./e2e/chaos/...
	@# go test hides what a passing package prints, so say here what was left out.
	@[ -f ../shared/retail/baskets.jsonl ] || echo "NOT RUN: the real baskets, as ../shared/retail is absent"
	@[ -n "$$CARTQ_TEST_SQLSERVER" ] || echo "NOT RUN: SQL Server, as CARTQ_TEST_SQLSERVER is not set"

## test-cassandra: run the tests that need Apache Cassandra, on one node that they share
test-cassandra:
	@.ci/needs cassandra ss npm postgres
	@# In storedproc the tag moves the usual tests to Cassandra. Elsewhere it adds some that are named for it.
	go run ./localstack/cmd/cassandra sh -c '$(CASSANDRA_TEST) $(filter ./storedproc/%,$(CASSANDRA_TESTS)) && \
		$(CASSANDRA_TEST) -run Cassandra $(filter-out ./storedproc/%,$(CASSANDRA_TESTS))'
	@[ -f ../shared/retail/baskets.jsonl ] || echo "NOT RUN: the real baskets, as ../shared/retail is absent"

## lint: run golangci-lint, go vet and tsc
lint:
	@.ci/needs golangci-lint npm
	@# The shared cache would replay findings under another checkout's paths, where no exclusion applies.
	GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache .tools/conda/golangci-lint/bin/golangci-lint run --build-tags $(ALL_TAGS)
	go vet -tags $(ALL_TAGS) ./...
	npm ci --silent --prefix clients/typescript
	npm run build --silent --prefix clients/typescript
	clients/typescript/node_modules/.bin/tsc --checkJs -p .

## local: run the three roles on local DynamoDB, Kinesis and PostgreSQL servers, with no Docker; INSTANCES=2 runs two on PostgreSQL alone
local:
	@.ci/needs postgres $(if $(INSTANCES),haproxy,npm)
	go run ./localstack/cmd/local -instances $(or $(INSTANCES),0)

## chaos: try to break the guarantees, with 200,000 requests under faults on each deployment
chaos:
	@.ci/needs npm postgres haproxy pgrep cassandra ss
	go test -tags chaos -count=1 -timeout 90m -v -skip Short ./e2e/chaos -seed $(or $(SEED),1) $(ARGS)

## bench: measure cartq beside the alternatives; ARGS=-help lists the scenarios
bench:
	@.ci/needs npm postgres valkey-server cassandra
	PATH="$(CURDIR)/.tools/conda/valkey-server/bin:$$PATH" go run ./bench $(ARGS)

## fuzz: fuzz each parser for 20 seconds
fuzz:
	@.ci/needs
	for package in pkg/cart pkg/web storedproc/catalog; do go test ./$$package -run '^$$' -fuzz . -fuzztime 20s || exit; done

## dist: build static archives for Linux and macOS, and the TypeScript client, into dist/
dist:
	@.ci/needs npm
	VERSION='$(VERSION)' infra/dist.sh

## check-infra: check the OpenTofu module, the chart, the Compose file, the alerts and the archive
check-infra:
	infra/check.sh

## check-peers: check against Schemathesis, MySQL, a Kubernetes API server and LocalStack's Kinesis server; ARGS=mysql picks one
check-peers:
	infra/peers.sh $(ARGS)

help:
	@sed -n 's/^## /make /p' Makefile
