#!/usr/bin/env bash
# Checks cartq against programs that are too large or too slow for every change. It installs
# them into .tools/peers. The arguments pick some of: mysql kubernetes kinesis schemathesis.
set -euo pipefail
cd "$(dirname "$0")/.."

.ci/needs npm postgres
tools=$PWD/.tools/peers
infra/install.sh infra/peers.txt "$tools"

[ $# -gt 0 ] || set -- mysql kubernetes kinesis schemathesis
for peer; do
	case $peer in
	schemathesis)
		"$tools/bin/pip" install --quiet --root-user-action=ignore schemathesis==4.32.5
		go test -tags infra,peers -count=1 ./infra -run TestSchemathesis
		;;
	mysql) CARTQ_TEST_MYSQLD=$tools/bin/mysqld go test -count=1 ./storedproc/procedure ;;
	kubernetes) go test -tags infra,peers -count=1 ./infra -run TestKubernetes ;;
	kinesis)
		npm install --silent --no-save --ignore-scripts --prefix "$tools/npm" kinesis-local@0.6.2
		# Like Kinesis, it creates only five streams at once. Each test makes two.
		CARTQ_TEST_KINESIS_LOCAL=$tools/npm/node_modules/kinesis-local go test -count=1 -parallel 2 ./pkg/kinesis
		;;
	*)
		echo "There is no check named $peer." >&2
		exit 2
		;;
	esac
done
