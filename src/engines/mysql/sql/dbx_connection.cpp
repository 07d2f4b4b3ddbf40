#include "engines/mysql/sql/dbx_connection.hpp"

#include "base/errors.hpp"
#include "engines/mysql/client/connection_string.hpp"
#include "engines/mysql/client/cursor.hpp"
#include "engines/mysql/client/option_file.hpp"
#include "engines/mysql/schema/metadata.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

class DbxConnection final : public sql::DirectConnection {
 public:
  explicit DbxConnection(std::unique_ptr<Link> link) : link_(std::move(link)) {}

  Result<void> start() {
    if (!link_->has_database()) TRY(link_->select_database());
    TRY(link_->run("SET lock_wait_timeout = DEFAULT, innodb_lock_wait_timeout = DEFAULT"));
    return read_dialect();
  }

  const sql::Dialect& dialect() const override { return dialect_; }
  std::string product() const override { return link_->product().name(); }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent /*intent*/) override {
    last_error_ = error_number();
    if (sql::is_query(statement, dialect_)) return open_query(*link_, statement);
    const Tokens tokens = read_as(link_->product(), statement, dialect_);
    const StatementKind kind = kind_of(tokens);
    auto cursor = TRY(open_cursor(*link_, statement, kind != StatementKind::kCommits));
    if (kind == StatementKind::kSession && cursor->columns().names.empty()) TRY(read_dialect());
    return cursor;
  }

  void interrupt(bool interrupted) override { link_->interrupt(interrupted); }
  bool was_ended() override { return link_->was_ended(); }
  bool in_transaction() const override { return link_->in_transaction(); }

  sql::Placement placement_of(std::string_view statement) const override {
    const StatementKind kind = kind_of(read_as(link_->product(), statement, dialect_));
    const bool may_commit = kind == StatementKind::kCommits || kind == StatementKind::kOpaque;
    return may_commit ? sql::Placement::kCommits : sql::Placement::kInside;
  }

  sql::Metadata& metadata() override { return *metadata_; }
  sql::Diagnostics diagnostics() const override {
    if (error_number() == 0) return {};
    return {.vendor_code = static_cast<std::int32_t>(error_number())};
  }

  Result<std::string> switch_to(const sql::Scope& scope) override {
    const bool elsewhere = scope.database != link_->address().database;
    return DirectConnection::switch_to(
        {.schema = scope.schema.empty() && elsewhere ? scope.database : scope.schema});
  }

  sql::Explainer explainer() const override {
    return {.measured_plan = link_->product().mariadb ? "ANALYZE" : "EXPLAIN ANALYZE"};
  }

 private:
  // The session forgets it at the next statement, which may be a rollback.
  unsigned error_number() const {
    return link_->error_number() != 0 ? link_->error_number() : last_error_;
  }

  Result<void> read_dialect() {
    dialect_ = dialect_under(TRY(link_->value("SELECT @@sql_mode LIMIT 1")));
    return {};
  }

  std::unique_ptr<Link> link_;
  std::unique_ptr<sql::Metadata> metadata_ = make_metadata(*link_);
  sql::Dialect dialect_ = kDialect;
  unsigned last_error_ = 0;
};

// The connection string comes first, then the options, then the fields. Only the database is the
// field's, since a client changes that to reach another one.
Result<Address> address_of(const sql::Login& login) {
  Settings settings = TRY(parse_connection_string(login.connection_string));
  settings.merge(TRY(parse_connection_string("mysql:///?" + login.options)));
  const char* tls_mode = login.tls_ca.empty() ? "require" : "verify-ca";
  settings.insert({{"host", login.host},
                   {"port", login.port == 0 ? "" : std::to_string(login.port)},
                   {"dbname", "information_schema"},
                   {"user", login.user},
                   {"password", login.password},
                   {"ssl_mode", login.tls ? tls_mode : ""},
                   {"ssl_ca", login.tls_ca},
                   {"ssl_cert", login.tls_certificate},
                   {"ssl_key", login.tls_key},
                   {"connect_timeout", std::to_string(login.connect_timeout.count())}});
  if (!login.database.empty()) settings["dbname"] = login.database;
  settings[kWithoutOptionFile] = "true";
  Address address = TRY(Address::of({.settings = std::move(settings)}));
  address.counts_matched_rows = true;  // As the JDBC drivers do, which DBX clients expect.
  return address;
}

}  // namespace

Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context) {
  TRY(context.check());
  auto connection = std::make_unique<DbxConnection>(TRY(Link::open(TRY(address_of(login)))));
  TRY(connection->start());
  return connection;
}

}  // namespace agents::engines::mysql
