# shellcheck shell=bash
# The data in the fixtures, as other programs make and see it. Fixtures depend on the states, so
# those never change. Sourced with the folder of the built programs as $1, beside the test servers.

# A state folder holds absolute paths, so the script starts again with a /mnt of its own.
if [[ ! -v IN_OWN_MOUNTS ]]; then
  as_root=()
  ((EUID == 0)) || as_root=(--map-root-user)
  IN_OWN_MOUNTS=1 exec unshare "${as_root[@]}" --mount "$0" "$@"
fi
PATH=$(realpath "$1"):$PATH
export AGENTS_HOME=/mnt/home LC_ALL=C PGCLIENTENCODING=UTF8
umask 022

enter_mnt() {
  mount -t tmpfs none /mnt
  cd /mnt || exit
}

pg=(-h "$AGENTS_TEST_PG_SOCKET" -p "$AGENTS_TEST_PG_PORT")
my=(--no-defaults --default-character-set=utf8mb4 --socket="$AGENTS_TEST_MYSQL_SOCKET" --user=root)
endpoint=http://127.0.0.1:$AGENTS_TEST_S3_PORT

s3() {
  local body=${3:-}
  curl -q -sS --fail --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 --user test-key-id:test/secret+key \
    -H "x-amz-content-sha256: $(printf %s "$body" | sha256sum | cut -d ' ' -f 1)" \
    -H 'Content-Type: text/x-shop' ${body:+--data-binary "$body"} -X "$1" "$endpoint/fixture$2"
}

keys() {
  s3 GET "" | { grep -oP '(?<=<Key>)[^<]+' || true; }
}

empty_everything() {
  rm -rf shop && mkdir shop
  psql -Xq "${pg[@]}" -U admin postgres -c 'SET client_min_messages = error' \
    -c 'DROP DATABASE IF EXISTS fixture' -c 'DROP ROLE IF EXISTS fixture' \
    -c "CREATE ROLE fixture LOGIN PASSWORD 'fixture-password'" \
    -c 'CREATE DATABASE fixture OWNER fixture'
  "$AGENTS_TEST_MYSQL_CLIENT" "${my[@]}" --execute="DROP DATABASE IF EXISTS fixture;
    CREATE DATABASE fixture COLLATE utf8mb4_bin;
    CREATE USER IF NOT EXISTS fixture IDENTIFIED BY 'fixture-password';
    GRANT ALL ON fixture.* TO fixture"
  s3 PUT "" 2>/dev/null || true
  for key in $(keys); do s3 DELETE "/$key"; done
}

on_every_engine() {
  sqlite3 -init /dev/null -bail shop/shop.db "$1"
  duckdb_shell shop/shop.duckdb --bail <<<"$1"
  psql -Xq "${pg[@]}" -U fixture -v ON_ERROR_STOP=1 fixture <<<"$1"
  "$AGENTS_TEST_MYSQL_CLIENT" "${my[@]}" fixture <<<"$1"
}

reach_first_state() {
  on_every_engine "
    CREATE TABLE orders (id INTEGER PRIMARY KEY, item VARCHAR(40) NOT NULL, price DECIMAL(8, 2));
    CREATE INDEX by_item ON orders (item);
    CREATE TABLE notes (note TEXT);
    INSERT INTO orders VALUES $(seq -f "(%g, 'thé', 2.50)," 2000) (0, 'it''s', NULL);
    INSERT INTO notes VALUES ('twice'), ('twice'), (NULL);"
  mkdir -p shop/src/{empty,many}
  touch shop/src/many/{1..600}
  seq 30000 >shop/src/large
  install -m 750 <(echo 'echo é') "shop/src/a b.sh"
  ln -s large shop/src/link
  sqlite3 -init /dev/null shop/src/inner.db 'CREATE TABLE t (v); INSERT INTO t VALUES (1)'
  echo one >shop/shop.conf
  s3 PUT /media/a one
  s3 PUT /media/b/c two
}

reach_second_state() {
  on_every_engine "DELETE FROM orders WHERE id % 100 = 1; ALTER TABLE notes ADD COLUMN n INTEGER;"
  rm -r shop/src/{empty,link,many/7}
  echo more >>shop/src/large
  echo two >shop/shop.conf
  s3 PUT /media/a three
  s3 DELETE /media/b/c
}

# What format 1 could not hold.
reach_third_state() {
  ln shop/src/large shop/src/many/large
  setfacl -m user:0:r "shop/src/a b.sh"
  truncate -s 8M shop/src/sparse
  psql -Xq "${pg[@]}" -U fixture fixture -c "SELECT lo_from_bytea(4242, 'large')" >/dev/null
  s3 PUT '/media/a?tagging=' \
    '<Tagging><TagSet><Tag><Key>team</Key><Value>sales</Value></Tag></TagSet></Tagging>'
}

dump_everything() {
  sqlite3 -init /dev/null shop/shop.db .dump
  sqlite3 -init /dev/null shop/src/inner.db .dump
  rm -rf export
  duckdb_shell shop/shop.duckdb --bail --read-only <<<"EXPORT DATABASE 'export';"
  sort export/*
  pg_dump "${pg[@]}" -U admin fixture | grep -v 'restrict ' | sort
  "$AGENTS_TEST_MYSQL_DUMP" "${my[@]}" --skip-comments --skip-extended-insert fixture | sort
  find shop/src shop/shop.conf -printf '%y %m %p %l\n' | sort
  find shop/src -type f ! -name '*.db' -printf '%n %b %p\n' | sort
  getfacl --recursive --physical --skip-base shop/src
  find shop/src shop/shop.conf -type f ! -name '*.db' -exec sha256sum {} + | sort
  for key in $(keys); do echo "$key $(s3 GET "/$key") $(s3 GET "/$key?tagging=")"; done
}
