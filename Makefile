VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

.PHONY: run build local

## run: serve a made-up catalogue, the demo shop and the console on 127.0.0.1:8080
run: build
	@exec bin/cartq serve --demo

## build: write bin/cartq
build:
	$(GO_BUILD) -o bin/cartq ./cmd/cartq

## local: the three roles on local DynamoDB, Kinesis and PostgreSQL servers, with no Docker
local:
	go run ./localstack/cmd/local
