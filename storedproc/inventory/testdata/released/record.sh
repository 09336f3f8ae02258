#!/usr/bin/env bash
# Has a released binary fill a store, and saves that with what the binary then answers:
#   record.sh BINARY NAME [POSTGRES_URL]
set -euo pipefail
binary=$1 name=$2 database=${3:-}
data=$(mktemp -d) url=http://127.0.0.1:18099
export CARTQ_ADMIN_KEY=only-for-these-fixtures
"$binary" serve --data "$data" --listen 127.0.0.1:18099 --database "$database" --cart-hold 720h --payment-window 720h 2>/dev/null &
server=$!
trap 'kill -9 $server 2>/dev/null; rm -r "$data"' EXIT
curl -fs --retry 60 --retry-all-errors --retry-delay 1 $url/readyz >/dev/null

call() { curl -s -X "$1" "$url/v1/$2" -H "Authorization: Bearer $CARTQ_ADMIN_KEY" ${3:+-d "$3"} ${4:+-H "Idempotency-Key: $4"}; }
add() { call POST 'cart-requests?wait=5s' "{\"user_id\":\"$1\",\"items\":[{\"sku\":\"tee\",\"quantity\":2},{\"sku\":\"湯\\\"}\",\"quantity\":1}]}"; }
paths=(admin/products admin/orders admin/events carts/ann carts/emptied users/ann/actions users/shipped/orders)
{
	call PUT admin/products/tee '{"name":"T-shirt","unit_price":"19.9","per_user_limit":3,"limit_group":"tops","hold_seconds":2000000,
		"sale_starts_at":"2020-02-03T04:05:06.000789Z","sale_ends_at":"9999-12-31T23:59:59Z"}'
	call PUT 'admin/products/%E6%B9%AF%22%7D' '{"name":"湯のみ \\ \"}","unit_price":"99999999999999.1234"}'
	call PUT admin/products/free '{"name":"Sticker","unit_price":"0"}'
	call PUT admin/products/screw '{"name":"Screw","unit_price":"0.005"}'
	call PUT admin/stock/tee '{"on_hand":50}'
	call PUT 'admin/stock/%E6%B9%AF%22%7D' '{"on_hand":20}'
	for steps in created paid "paid shipped" "paid shipped delivered" "paid_late"; do
		user=${steps##* }
		add "$user"
		order=$(call POST orders "{\"user_id\":\"$user\",\"reference\":\"ref $user}\"}" key | sed 's/^{"id":"\([^"]*\)".*/\1/')
		for status in ${steps/paid_late/cancelled paid}; do
			call POST "orders/$order/status" "{\"status\":\"$status\",\"details\":\"by card\"}"
		done
	done
	add emptied
	call DELETE carts/emptied
	add ann
} >/dev/null
for path in "${paths[@]}"; do printf '{"path":"/v1/%s","answer":%s}\n' "$path" "$(call GET "$path")"; done >"$name.jsonl"

if [ -n "$database" ]; then
	pg_dump --inserts --no-owner "$database" | grep -v '^\\' | gzip -n >"$name.sql.gz"
else
	# Killed, so that the stock journal is left as it was during the sale.
	kill -9 $server
	wait $server || true
	python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("PRAGMA wal_checkpoint(TRUNCATE)")' "$data/cartq.db"
	gzip -nc "$data/cartq.db" >"$name.db.gz"
fi
