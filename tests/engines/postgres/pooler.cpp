#include "engines/postgres/pooler.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace agents::test {
namespace {

// PgBouncer refuses to run as root. A port that is taken ends it, and another is tried.
constexpr std::string_view kStartPooler = R"sh(
cd {folder}; chmod 777 .
echo '"{name}" "{password}"' >users
as=(); ((UID != 0)) || as=(-u nobody)
for _ in {{1..20}}; do
  port=$((10000 + RANDOM % 10000))
  printf '%s\n' '[databases]' '* = host=127.0.0.1 port={server}' '[pgbouncer]' \
    'listen_addr = 127.0.0.1' "listen_port = $port" 'unix_socket_dir =' 'pool_mode = transaction' \
    'default_pool_size = {size}' 'auth_type = scram-sha-256' "auth_file = $PWD/users" >ini
  chmod 644 ini users; : >log
  PATH=$PATH:/usr/sbin pgbouncer "${{as[@]}}" ini </dev/null >log 2>&1 &
  echo $! >pid
  while kill -0 $! 2>/dev/null; do
    if grep -q 'process up' log; then printf %s $port; exit; fi
    sleep 0.02
  done
done
cat log >&2; exit 1)sh";

// The pooler itself sets these for each client.
constexpr std::string_view kLeftOnConnection = R"sql(
  SELECT name || '=' || setting FROM pg_catalog.pg_settings WHERE source = 'session'
    AND name !~ '^(application_name|client_encoding|DateStyle|TimeZone|standard_conforming_strings)$'
  UNION ALL SELECT 'prepared ' || name FROM pg_catalog.pg_prepared_statements
  UNION ALL SELECT 'cursor ' || name FROM pg_catalog.pg_cursors
  UNION ALL SELECT 'temporary ' || relname FROM pg_catalog.pg_class
    WHERE relnamespace = pg_catalog.pg_my_temp_schema()
  UNION ALL SELECT 'advisory lock' FROM pg_catalog.pg_locks
    WHERE locktype = 'advisory' AND pid = pg_catalog.pg_backend_pid()
  UNION ALL SELECT 'role ' || current_user WHERE current_user <> session_user)sql";

}  // namespace

Pooler::Pooler(const World& world, const PostgresDatabase& database, int pool_size)
    : world_(world),
      database_(database),
      pool_size_(pool_size),
      folder_(shell_word(trim(world.sh("mktemp -d /tmp/agents-pooler-XXXXXX")))),
      port_(world.sh(fmt::format(
          kStartPooler, fmt::arg("folder", folder_), fmt::arg("name", database.name()),
          fmt::arg("password", PostgresDatabase::kPassword),
          fmt::arg("server", PostgresDatabase::port()), fmt::arg("size", pool_size)))) {}

Pooler::~Pooler() {
  std::ignore = world_.run(fmt::format("kill -KILL $(cat {0}/pid); rm -r {0}", folder_));
}

FieldValues Pooler::fields() const {
  FieldValues fields = database_.fields();
  fields["port"] = {port_};
  return fields;
}

std::string Pooler::location() const {
  return replace_all(database_.location(), ":" + PostgresDatabase::port() + "/", ":" + port_ + "/");
}

std::string Pooler::client() const {
  return "psql -XqAt " + shell_word(location());
}

// Each client holds its transaction open while it starts the next.
std::string Pooler::leftovers() const {
  for (int i = 0; i < pool_size_; ++i) {
    const std::string next = fmt::format("\\! {} -f ../leftovers{}\n", client(), i + 1);
    world_.put(
        fmt::format("../leftovers{}", i),
        fmt::format("BEGIN; {};\n{}COMMIT;", kLeftOnConnection, i + 1 < pool_size_ ? next : ""));
  }
  return world_.sh(client() + " -f ../leftovers0 2>&1");
}

}  // namespace agents::test
