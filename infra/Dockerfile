# From the root of the checkout: docker build -f infra/Dockerfile -t cartq .

FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /cartq ./cmd/cartq \
    && mkdir /data

# CA certificates and time zones, and no shell.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /cartq /usr/local/bin/cartq
# For "cartq serve": a volume that is mounted here takes this owner.
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV CARTQ_LISTEN=:8080 CARTQ_DATA=/data
EXPOSE 8080
ENTRYPOINT ["cartq"]
