# The three roles on LocalStack and PostgreSQL, for development. It needs keys:
# see docs/deployment.md.
name: cartq

x-cartq: &cartq
  build: {context: .., dockerfile: infra/Dockerfile}
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 25s

x-role: &role
  <<: *cartq
  depends_on:
    setup: {condition: service_completed_successfully}

x-aws: &aws
  AWS_ENDPOINT_URL: http://localstack:4566
  AWS_REGION: us-east-1
  # LocalStack takes any credentials. These keep the SDK from looking for real ones.
  AWS_ACCESS_KEY_ID: local
  AWS_SECRET_ACCESS_KEY: local
  AWS_EC2_METADATA_DISABLED: "true"

x-database: &database
  CARTQ_DATABASE: postgres://cartq:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres:5432/cartq?sslmode=disable

x-server: &server
  CARTQ_LISTEN: ":8080"
  CARTQ_METRICS_LISTEN: ":9090"
  CARTQ_BACKEND_KEY: ${CARTQ_BACKEND_KEY:?see docs/deployment.md}

services:
  localstack:
    # Later images need an account's token.
    image: ${LOCALSTACK_IMAGE:-localstack/localstack:4.14.0}
    environment:
      SERVICES: dynamodb,kinesis
      KINESIS_LATENCY: "0"
      DISABLE_EVENTS: "1"
      LOCALSTACK_AUTH_TOKEN:
    ports: ["127.0.0.1:4566:4566"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:4566/_localstack/health"]
      interval: 2s
      retries: 60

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

  setup:
    <<: *cartq
    command: [setup]
    environment:
      <<: [*aws, *database]
    depends_on:
      localstack: {condition: service_healthy}
      postgres: {condition: service_healthy}

  backend:
    <<: *role
    command: [storedproc]
    environment:
      <<: [*server, *database]

  worker:
    <<: *role
    command: [worker]
    environment:
      <<: [*server, *aws]
      CARTQ_BACKEND_URL: http://backend:8080

  api:
    <<: *role
    command: [api]
    environment:
      <<: [*server, *aws]
      CARTQ_BACKEND_URL: http://backend:8080
      CARTQ_STOREFRONT_KEY: ${CARTQ_STOREFRONT_KEY:?see docs/deployment.md}
      CARTQ_ADMIN_KEY: ${CARTQ_ADMIN_KEY:?see docs/deployment.md}
    ports: ["127.0.0.1:${CARTQ_PORT:-8080}:8080"]
