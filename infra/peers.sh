#!/usr/bin/env bash
# Checks cartq against programs that are too large to install for every change. It installs
# those in peers.txt into .tools/peers.
set -euo pipefail
cd "$(dirname "$0")/.."

.ci/needs postgres
tools=$PWD/.tools/peers
infra/install.sh infra/peers.txt "$tools"

CARTQ_TEST_MYSQLD=$tools/bin/mysqld go test -count=1 ./storedproc/procedure
go test -tags infra,peers -count=1 ./infra -run TestKubernetes
