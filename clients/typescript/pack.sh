#!/usr/bin/env bash
# Builds the package into a folder, and prints its file's name: pack.sh FOLDER [VERSION]
# It works in a copy, so the types are always made afresh from api/openapi.yaml.
set -euo pipefail
folder=$(cd "$1" && pwd) version=${2:-dev}
cd "$(dirname "$0")"

# npm takes only a semantic version.
version=${version#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[A-Za-z0-9-]+)?$ ]] || version=0.0.0-x${version//[^A-Za-z0-9]/-}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/api" "$stage/clients/typescript"
cp ../../api/openapi.yaml "$stage/api"
cp -R .npmrc package.json package-lock.json tsconfig.json README.md src "$stage/clients/typescript"
cd "$stage/clients/typescript"
{
	npm ci --include=dev --prefer-offline
	npm run build
	npm pkg set "version=$version"
} >&2
npm pack --loglevel=error --pack-destination "$folder"
