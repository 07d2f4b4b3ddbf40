#include "engines/postgres/database.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"

namespace agents::test {

PostgresDatabase::PostgresDatabase(const World& world, std::string label)
    : world_(world), name_(std::move(label) + "_" + random_hex(8)) {
  admin(
      fmt::format("CREATE ROLE :it LOGIN PASSWORD '{}'; CREATE DATABASE :it OWNER :it;", kPassword),
      "postgres");
}

PostgresDatabase::~PostgresDatabase() {
  std::ignore = world_.run(psql("admin", "postgres") + " <<<'DROP DATABASE IF EXISTS :it (FORCE)'");
}

FieldValues PostgresDatabase::fields() const {
  return {{"host", {"127.0.0.1"}}, {"port", {port()}},        {"dbname", {name_}},
          {"user", {name_}},       {"password", {kPassword}}, {"ssl_mode", {"disable"}}};
}

std::string PostgresDatabase::location() const {
  return fmt::format("postgresql://{0}:{1}@127.0.0.1:{2}/{0}", name_, kEncodedPassword, port());
}

bool PostgresDatabase::exists() const {
  return !admin("SELECT 1 FROM pg_database WHERE datname = :'it'", "postgres").empty();
}

void PostgresDatabase::destroy() const {
  admin("DROP DATABASE :it", "postgres");
}

// As the superuser, from whom row security hides nothing.
std::string PostgresDatabase::dump() const {
  const std::string text = world_.sh("pg_dump --create " + flags("admin") + " " + name_);
  std::vector<std::string> lines;
  std::size_t first_row = 0;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("\\restrict") || line.starts_with("\\unrestrict")) continue;
    if (line == "\\.") std::ranges::sort(std::span(lines).subspan(first_row));
    lines.emplace_back(line);
    if (line.starts_with("COPY ") && line.ends_with("FROM stdin;")) first_row = lines.size();
  }
  return join(lines, "\n");
}

EngineTraits PostgresDatabase::traits() const {
  return {.create_tickets =
              "CREATE TABLE tickets (id INTEGER GENERATED ALWAYS AS IDENTITY, note VARCHAR(20))",
          .reset_tickets = "TRUNCATE tickets RESTART IDENTITY"};
}

std::string PostgresDatabase::sql(const std::string& script) const {
  world_.put("../sql", script);
  return world_.sh(client() + " -v ON_ERROR_STOP=1 <../sql");
}

std::string PostgresDatabase::client() const {
  return psql(name_, name_);
}

void PostgresDatabase::allow_clones() const {
  admin("ALTER ROLE :it CREATEDB", "postgres");
}

std::string PostgresDatabase::admin(const std::string& script, const std::string& database) const {
  world_.put("../sql", script);
  return world_.sh(psql("admin", database.empty() ? name_ : database) +
                   " -v ON_ERROR_STOP=1 <../sql");
}

std::string PostgresDatabase::flags(const std::string& user) {
  return fmt::format("-h {} -p {} -U {}", shell_word(server_variable("AGENTS_TEST_PG_SOCKET")),
                     port(), user);
}

std::string PostgresDatabase::psql(const std::string& user, const std::string& database) const {
  return fmt::format("env PGCLIENTENCODING=UTF8 psql -XqAt {} -d {} -v it={}", flags(user),
                     database, name_);
}

std::unique_ptr<Database> make_postgres_database(const World& world, std::string name) {
  return std::make_unique<PostgresDatabase>(world, std::move(name));
}

}  // namespace agents::test
