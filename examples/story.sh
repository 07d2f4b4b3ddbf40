#!/usr/bin/env bash
# A bad step, later good work and one revert, on a copy of examples/shop in a temporary folder.
# Usage: story.sh FOLDER_WITH_AGENTS
set -euo pipefail
PATH=$(realpath "$1"):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/shop" "$work/shop"
cd "$work/shop"
export AGENTS_HOME=$work/state

# Shows a command, then runs it.
show() {
  printf '\n$ %s\n' "$1"
  eval "$1" </dev/null
}

# The state according to other programs.
state() {
  sqlite3 shop.db .dump
  find src -printf '%y %m %p\n' | sort
  find src -type f -exec sha256sum {} + | sort
}

expect_state() {
  if [[ $(state) != "$1" ]]; then
    echo "FAILED: the database and the tree are not $2." >&2
    exit 1
  fi
  echo "Checked with sqlite3 .dump and sha256sum: both are $2."
}

good_work=(
  "sqlite3 shop.db 'INSERT INTO orders VALUES (5, 2, 4)'"
  "agents resource write shop/db --data \"UPDATE products SET name = 'Big mug' WHERE id = 2\""
  "sed -i '1i name = Tea shop' src/shop.conf"
)

sqlite3 shop.db <schema.sql
original=$(state)
# A twin of the shop gets only the good work.
without_the_bad_step=$(
  cp -a . ../twin && cd ../twin
  export AGENTS_HOME=$work/twin-state
  agents resource add sqlite shop/db --path shop.db 2>/dev/null
  for command in "${good_work[@]}"; do eval "$command" 2>/dev/null; done
  state
)

show 'agents resource add sqlite shop/db --path shop.db'
show 'agents resource add directory shop/src --path ./src'

printf '\n# An agent runs a bad migration.\n'
show 'agents run shop -- sh migrate.sh'
bad=$(agents steps | awk 'NR == 2 { print $1 }')

printf '\n# Nobody notices, and good work follows.\n'
for command in "${good_work[@]}"; do show "$command"; done

printf '\n# Find the bad step, and take back only that.\n'
show 'agents steps shop'
show "agents show $bad"
show "agents revert $bad"
expect_state "$without_the_bad_step" "as if the migration had never run"

printf '\n# A rollback takes back everything since a checkpoint, and can be undone too.\n'
start=$(agents log shop | awk 'END { print $1 }')
show "agents rollback $start"
expect_state "$original" "as they were at the start"
show 'agents undo shop'
expect_state "$without_the_bad_step" "as they were before the rollback"
