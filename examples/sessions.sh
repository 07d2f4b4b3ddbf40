#!/usr/bin/env bash
# Makes a copy of examples/teashop in which a coding agent has worked for a few sessions. The
# commands are real, and so are the hooks; only the agent is played by this script.
# Usage: sessions.sh FOLDER_WITH_AGENTS FOLDER    It makes FOLDER/teashop and FOLDER/state.
set -euo pipefail
PATH=$(realpath "$1"):$PATH
AGENTS_HOME=$(realpath "$2")/state
export AGENTS_HOME
cp -r "$(dirname "$0")/teashop" "$2/teashop"
cd "$2/teashop"
calls=0

# Shows what a command has printed only if it fails.
quietly() {
  local printed
  printed=$("$@" 2>&1) || { echo "$printed" >&2 && return 1; }
}

# Sends an event as Claude Code does. Usage: event NAME MORE_MEMBERS
event() {
  printf '{"hook_event_name":"%s","session_id":"%s","permission_mode":"default",%s}' \
    "$1" "$session" "\"cwd\":\"$PWD\",$2" | quietly agents hook claude
}

ask() {
  event UserPromptSubmit "\"prompt\":\"$1\""
}

# The agent runs a command, which has no backslash.
run() {
  local call="\"tool_name\":\"Bash\",\"tool_use_id\":\"$((++calls))\""
  call+=",\"tool_input\":{\"command\":\"${1//\"/\\\"}\"}"
  event PreToolUse "$call"
  bash -c "$1"
  event PostToolUse "$call"
}

sql() {
  run "sqlite3 shop.db \"$1\""
}

sqlite3 shop.db <schema.sql
quietly agents init --yes --client none

session=reviews
ask 'Let customers rate the products that they have bought'
sql 'CREATE TABLE reviews (id INTEGER PRIMARY KEY, product INTEGER REFERENCES products, stars INTEGER)'
sql 'INSERT INTO reviews (product, stars) VALUES (1, 5), (2, 4), (4, 5)'

session=spring-sale
ask 'Take a quarter off the teapot, and ship for free from 35'
sql 'UPDATE products SET price = price * 0.75'
run "sed -i 's/FROM = 50/FROM = 35/' src/pricing.py"

sqlite3 shop.db 'UPDATE products SET price = 9.9 WHERE id = 2' # The shop's owner, by hand.

session=clean-up
ask 'Remove the test customers and whatever we no longer use'
cat >cleanup.sh <<'END'
sqlite3 shop.db "PRAGMA foreign_keys = ON;
  DELETE FROM customers WHERE city = 'Oslo';
  ALTER TABLE products DROP COLUMN shelf;
  DROP TABLE coupons"
rm src/reports.sql
END
run 'sh cleanup.sh'
ask 'Now add the new matcha to the catalogue'
sql "INSERT INTO products (name, price, stock) VALUES ('Matcha, 30 g', 21.0, 40)"
event Stop '"stop_hook_active":true'

quietly agents sandbox create teashop/db --as ship-open-orders
quietly agents resource write sandbox/ship-open-orders \
  --data "UPDATE orders SET status = 'shipped' WHERE status = 'open'"
