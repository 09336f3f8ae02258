#!/usr/bin/env bash
# Installs a list of conda-forge packages, unless it is the one last installed: install.sh LIST FOLDER
set -euo pipefail
list=$1 tools=$2

if cmp -s "$list" "$tools/tools.txt"; then
	exit
fi
if ! command -v micromamba >/dev/null; then
	echo "This needs micromamba, to install the tools in $list from conda-forge." >&2
	echo "Get it with 'brew install micromamba' or 'conda install -c conda-forge micromamba', or see" >&2
	echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
	exit 1
fi
echo "Installing the tools in $list into $tools"
rm -rf "$tools"
micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge --file "$list"
cp "$list" "$tools/tools.txt"
