#!/usr/bin/env bash
# Builds release archives, the TypeScript client and their checksums.
#
#   [VERSION=v1.2.3] [DIST=folder] infra/dist.sh [OS/ARCH...]
set -euo pipefail
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
if [[ ! $version =~ ^[A-Za-z0-9._+-]+$ ]]; then
	echo "VERSION must be letters, digits, dots, dashes, pluses or underscores, not '$version'" >&2
	exit 2
fi
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist=${DIST:-dist}
mkdir -p "$dist"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

archives=()
for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=cartq_${version}_${os}_$arch
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$stage/$name/cartq" ./cmd/cartq
	if [ "$os" = linux ]; then
		cp infra/cartq.service "$stage/$name"
	fi
	# Unpacked by root, the files must not belong to whoever has the builder's ID.
	tar -czf "$dist/$name.tar.gz" --owner=0 --group=0 -C "$stage" "$name"
	archives+=("$name.tar.gz")
	echo "$dist/$name.tar.gz"
done
package=$(clients/typescript/pack.sh "$dist" "$version")
echo "$dist/$package"
cd "$dist"
sha256sum "${archives[@]}" "$package" >SHA256SUMS
