# Two instances behind HAProxy, on PostgreSQL alone, for development. It needs keys:
# see docs/deployment.md.
name: cartq-postgres

x-serve: &serve
  build: {context: .., dockerfile: infra/Dockerfile}
  command: [serve]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 25s
  environment:
    CARTQ_LISTEN: ":8080"
    CARTQ_METRICS_LISTEN: ":9090"
    CARTQ_DATABASE: postgres://cartq:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres:5432/cartq?sslmode=disable
    CARTQ_STOREFRONT_KEY: ${CARTQ_STOREFRONT_KEY:?see docs/deployment.md}
    CARTQ_ADMIN_KEY: ${CARTQ_ADMIN_KEY:?see docs/deployment.md}
  depends_on:
    postgres: {condition: service_healthy}

services:
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: cartq
      POSTGRES_DB: cartq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    healthcheck:
      # Over TCP, as the server that initialises the database answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cartq]
      interval: 2s
      retries: 30

  serve-1: *serve
  serve-2: *serve

  haproxy:
    image: haproxy:3.2
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:${CARTQ_PORT:-8080}:8080"]
    depends_on: [serve-1, serve-2]
