#!/usr/bin/env bash
# Checks everything in infra/ and the Compose file with their own tools. It
# installs those in tools.txt into .tools/infra. Arguments go to go test: -run Chart -v.
set -euo pipefail
cd "$(dirname "$0")/.."

# conda-forge's Prometheus comes without promtool, so that one is the system's.
.ci/needs npm postgres promtool git

tools=$PWD/.tools/infra
if ! cmp -s infra/tools.txt "$tools/tools.txt"; then
	if ! command -v micromamba >/dev/null; then
		echo "This needs micromamba, to install the tools in infra/tools.txt from conda-forge." >&2
		echo "Get it with 'brew install micromamba' or 'conda install -c conda-forge micromamba', or see" >&2
		echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
		exit 1
	fi
	echo "Installing the tools in infra/tools.txt into $tools"
	rm -rf "$tools"
	micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge --file infra/tools.txt
	cp infra/tools.txt "$tools/tools.txt"
fi

"$tools/bin/shellcheck" infra/*.sh
"$tools/bin/tofu" fmt -check -diff -recursive infra
promtool check config infra/monitoring/prometheus.yaml
promtool test rules infra/monitoring/alerts_test.yaml
# More at once than there are cores, as the longest test mostly waits for OpenTofu.
go test -tags infra -count=1 -parallel=3 ./infra "$@"
