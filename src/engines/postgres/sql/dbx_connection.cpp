#include "engines/postgres/sql/dbx_connection.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/portal.hpp"
#include "engines/postgres/schema/metadata.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/postgres_family.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

// What follows SET search_path TO; empty for any other statement.
std::string_view search_path_in(std::string_view statement) {
  const std::vector<sql::Token> head = sql::first_tokens(statement, 4, kDialect);
  const bool sets = head[0].is("SET") && head[1].is("search_path") && head[2].is_one_of("TO =");
  if (!sets || head[3].text.empty()) return {};
  return {head[3].text.begin(), statement.end()};
}

// By its words: whether it may leave something for later transactions of its session.
bool may_change_session(std::string_view statement, const sql::Dialect& dialect) {
  const std::vector<sql::Token> head = sql::first_tokens(statement, 2, dialect);
  if (head[0].is("SET")) return !head[1].is_one_of("LOCAL TRANSACTION CONSTRAINTS");
  if (head[0].is_one_of("RESET PREPARE LISTEN LOAD DO CALL")) return true;
  sql::Lexer lexer(statement, dialect);
  sql::Token previous;
  while (const auto token = lexer.next()) {
    const std::string name = token->is("(") ? to_lower(previous.unquoted()) : "";
    if (name == "set_config" || name == "setseed" || name.starts_with("dblink_connect") ||
        name.starts_with("pg_advisory_lock") || name.starts_with("pg_try_advisory_lock") ||
        token->is("pg_temp") || (previous.is("WITH") && token->is("HOLD")) ||
        (previous.is_one_of("CREATE REPLACE GLOBAL LOCAL INTO") &&
         token->is_one_of("TEMP TEMPORARY"))) {
      return true;
    }
    previous = *token;
  }
  return false;
}

class DbxConnection final : public sql::DirectConnection {
 public:
  explicit DbxConnection(std::unique_ptr<Link> link) : link_(std::move(link)) {}

  const sql::Dialect& dialect() const override { return link_->dialect(); }
  std::string product() const override {
    return fmt::format("PostgreSQL {}", split(link_->reported("server_version"), ' ').front());
  }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent intent) override {
    if (link_->shares_sessions()) {
      if (const std::string_view path = search_path_in(statement); !path.empty()) {
        return select_search_path(std::string(path));
      }
      if (may_change_session(statement, dialect())) TRY(link_->keep_session());
    }
    if (sql::is_query(statement, dialect())) {
      return open_portal(*link_, statement, fetch_size_, types_);
    }
    // In a transaction, this query could get ahead of SET TRANSACTION, which must come first.
    if (!has_read_types_ && !in_transaction()) {
      types_ = TRY(read_type_names(*link_));
      has_read_types_ = true;
    }
    return open_cursor(*link_, sets_encoding(statement) ? "" : std::string(statement), intent,
                       types_);
  }

  void interrupt(bool interrupted) override { link_->interrupt(interrupted); }
  bool in_transaction() const override { return link_->in_transaction(); }

  sql::Metadata& metadata() override { return *metadata_; }
  Result<void> ping() override { return link_->run(""); }
  bool was_ended() override { return link_->was_ended(); }
  sql::Diagnostics diagnostics() const override { return {link_->state()}; }
  // In a failed transaction, COMMIT alone would roll back and report success.
  Result<void> commit() override {
    TRY(link_->run("SELECT 1"));
    return link_->commit();
  }

  Result<std::string> switch_back() override {
    if (link_->shares_sessions()) {
      const std::string path = link_->value_for_transactions("search_path");
      return "SET search_path TO " + (path.empty() ? "DEFAULT" : path);
    }
    return fmt::format(
        "SELECT pg_catalog.set_config('search_path', {}, false)",
        sql::PostgresFamilyMetadata::literal(TRY(link_->record("SHOW search_path"))[0]));
  }

  void set_fetch_size(std::uint64_t rows) override { fetch_size_ = rows; }
  sql::Explainer explainer() const override {
    return {.plan = "EXPLAIN (COSTS)", .measured_plan = "EXPLAIN (ANALYZE, BUFFERS)"};
  }

 private:
  // A client selects a schema before every statement, which is no reason to keep a session.
  Result<std::unique_ptr<sql::Cursor>> select_search_path(std::string path) {
    auto cursor =
        TRY(open_cursor(*link_, "SET LOCAL search_path TO " + path, sql::Intent::kWrite, types_));
    link_->set_for_transactions("search_path", std::move(path));
    return cursor;
  }

  std::unique_ptr<Link> link_;
  std::unique_ptr<sql::Metadata> metadata_ = make_metadata(*link_);
  TypeNames types_;
  bool has_read_types_ = false;
  std::uint64_t fetch_size_ = UINT64_MAX;
};

Result<Address> parse(const std::string& text) {
  return Address::of({.settings = {{"connection_string", text}, {"dbname", "postgres"}}});
}

// The connection string comes first, then the options, then the fields. Only the database is the
// field's, since a client changes that to reach another one.
Result<Address> address_of(const sql::Login& login) {
  const std::string options = "postgresql:///?" + login.options;
  Address address = TRY(parse(login.connection_string.empty() ? options : login.connection_string));
  auto& parameters = address.parameters;
  parameters.merge(TRY(parse(options)).parameters);
  const char* tls_mode = login.tls_ca.empty() ? "require" : "verify-ca";
  const std::map<std::string, std::string> fields = {
      {"host", login.host},          {"port", login.port == 0 ? "" : std::to_string(login.port)},
      {"user", login.user},          {"password", login.password},
      {"sslkey", login.tls_key},     {"sslmode", login.tls ? tls_mode : ""},
      {"sslrootcert", login.tls_ca}, {"sslcert", login.tls_certificate}};
  for (const auto& field : fields) {
    if (!field.second.empty()) parameters.insert(field);
  }
  if (!login.database.empty()) parameters["dbname"] = login.database;
  if (!parameters.contains("connect_timeout")) address.timeouts.connect = login.connect_timeout;
  address.limits_lock_waits = false;
  return address;
}

}  // namespace

Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context) {
  auto link = TRY(Link::open(TRY(address_of(login)), context.stop_token()));
  link->ignore_stop_token();
  return std::make_unique<DbxConnection>(std::move(link));
}

}  // namespace agents::engines::postgres
