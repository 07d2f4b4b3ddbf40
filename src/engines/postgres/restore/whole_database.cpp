#include "engines/postgres/restore/whole_database.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/clone_names.hpp"
#include "engines/postgres/client/keeper.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kIsOurTemplate =
    "SELECT FROM pg_catalog.pg_database WHERE datname = $1 AND pg_catalog.pg_has_role(datdba, "
    "'USAGE')";

std::string template_for(const std::string& original) {
  return clone_prefix(original) + "template";
}

Failure in_use() {
  return fail(ErrorCode::kBusy, "the database is to be dropped, but others are connected to it", {},
              "close their connections, then try again");
}

}  // namespace

Result<std::unique_ptr<Link>> open_neighbour(Address address, const Context& context) {
  if (address.database().empty()) {
    return fail(ErrorCode::kInvalidArgument, "only the service file knows the database's name", {},
                on_command_line("add --dbname to the resource"));
  }
  if (address.database() != "postgres") {
    address.parameters["dbname"] = "postgres";
    if (auto link = Link::open(address, context.stop_token())) return link;
  }
  address.parameters["dbname"] = "template1";
  return retitled(Link::open(address, context.stop_token()),
                  "to create or drop a database, the login must reach 'postgres' or 'template1'");
}

Result<void> run_on_database(Link& neighbour, const std::string& statement) {
  TRY(neighbour.keep_session());
  TRY(neighbour.run("SET statement_timeout = 0; SET default_transaction_read_only = off"));
  return neighbour.run_alone(statement).map([](const Reply& /*reply*/) {});
}

Result<bool> may_create(Link& neighbour) {
  const Record allowed = TRY(neighbour.record(
      "SELECT rolcreatedb OR rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user"));
  return allowed[0] == "t";
}

Result<void> check_may_create(Link& neighbour) {
  if (TRY(may_create(neighbour))) return {};
  return fail(ErrorCode::kPermissionDenied, "the database is gone, and the login may not create it",
              {},
              "have an administrator create it empty with OWNER " + neighbour.user() +
                  ", then roll back again");
}

Result<void> create_database(Link& neighbour, const std::string& name, const Entries& entries) {
  const auto entry = std::ranges::find(entries, "DATABASE", &Entry::type);
  if (entry == entries.end()) return fail(ErrorCode::kDamaged, "the checkpoint names no database");
  std::string statement = with_database(entry->create, kDialect.quote(name));
  const std::string& original = neighbour.address().clone_of;
  if (!original.empty() &&
      !TRY(neighbour.query(kIsOurTemplate, {template_for(original)})).empty()) {
    statement =
        replace_all(statement, "TEMPLATE = template0", "TEMPLATE = " + template_for(original));
  }
  TRY(run_on_database(neighbour, statement));
  return close_clone_of_anothers(neighbour, name);
}

std::string how_to_provide(const Link& link, const Entries& entries,
                           const std::vector<const Entry*>& extensions) {
  const std::string login = kDialect.quote(link.user());
  const std::string& original = link.address().clone_of;
  const auto database = std::ranges::find(entries, "DATABASE", &Entry::type);
  std::string script;
  if (!original.empty() && database != entries.end()) {
    const std::string create = with_database(database->create, template_for(original));
    script = fmt::format(R"({} OWNER {}; \connect {} \\ )", create.substr(0, create.rfind(';')),
                         login, template_for(original));
  }
  for (const Entry* extension : extensions) {
    const std::vector<sql::Token> tokens = sql::tokenize(extension->create, kDialect);
    const std::string_view schema = tokens.at(tokens.size() - 2).text;
    if (schema != "pg_catalog" && schema != "public") {
      script += fmt::format("CREATE SCHEMA IF NOT EXISTS {} AUTHORIZATION {}; ", schema, login);
    }
    script.append(trim(extension->create)) += ' ';
  }
  return "try again once a superuser has run this in psql: " + std::string(trim(script));
}

Result<void> close_clone_of_anothers(Link& neighbour, const std::string& name) {
  if (!TRY(is_clone_of_anothers(neighbour))) return {};
  return run_on_database(neighbour,
                         "REVOKE CONNECT ON DATABASE " + kDialect.quote(name) + " FROM PUBLIC");
}

Result<bool> is_clone_of_anothers(Link& link) {
  if (link.address().clone_of.empty()) return false;
  return !TRY(link.query(R"sql(
    SELECT FROM pg_catalog.pg_database
    WHERE datname = $1 AND NOT pg_catalog.pg_has_role(datdba, 'USAGE'))sql",
                         {link.address().clone_of}))
              .empty();
}

Result<bool> has_other_sessions(Link& link) {
  TRY(link.run("SELECT pg_stat_clear_snapshot()"));
  return !TRY(link.query(R"sql(
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
      AND application_name <> $1)sql",
                         {std::string(kIdleApplication)}))
              .empty();
}

// A writer that waits for our locks would commit just before the database goes.
Result<void> check_may_drop(Link& link) {
  const Record owned = TRY(link.record(
      "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"));
  if (owned[0] != "t") {
    return fail(ErrorCode::kPermissionDenied, "only its owner may drop the database", {},
                "log in as the owner");
  }
  return TRY(has_other_sessions(link)) ? in_use() : Result<void>();
}

Result<void> drop_database(Link& neighbour, const std::string& name) {
  const auto dropped = run_on_database(neighbour, "DROP DATABASE " + kDialect.quote(name));
  return !dropped && neighbour.state() == "55006" ? in_use() : dropped;
}

}  // namespace agents::engines::postgres
