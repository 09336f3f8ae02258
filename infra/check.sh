#!/usr/bin/env bash
# Checks everything in infra/ and the Compose file with their own tools. It
# installs those in tools.txt into .tools/infra. Arguments go to go test: -run Chart -v.
set -euo pipefail
cd "$(dirname "$0")/.."

# conda-forge's Prometheus comes without promtool, so that one is the system's.
.ci/needs npm postgres promtool git

tools=$PWD/.tools/infra
infra/install.sh infra/tools.txt "$tools"

"$tools/bin/shellcheck" infra/*.sh
"$tools/bin/tofu" fmt -check -diff -recursive infra
promtool check config infra/monitoring/prometheus.yaml
promtool test rules infra/monitoring/alerts_test.yaml
# More at once than there are cores, as the longest test mostly waits for OpenTofu.
go test -tags infra -count=1 -parallel=3 ./infra "$@"
