#include "drivers/odbc/connection.hpp"

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "drivers/guarded_connection.hpp"
#include "drivers/odbc/cursor.hpp"
#include "drivers/odbc/metadata.hpp"
#include "sql/executor.hpp"
#include "sql/postgres_family.hpp"

namespace agents::drivers::odbc {
namespace {

using sql::TransactionControl;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kIdle{1};

drivers::Flavor flavor_of(const Link& link) {
  const Profile& profile = link.profile();
  drivers::Flavor flavor = drivers::flavor_of(link.text_info(SQL_DBMS_NAME));
  const auto transactions = link.number_info<SQLUSMALLINT>(SQL_TXN_CAPABLE);
  if (transactions == SQL_TC_ALL) flavor = drivers::with_transactional_ddl(flavor);
  if (transactions == SQL_TC_NONE) flavor = drivers::without_transactions(flavor);

  sql::Dialect& dialect = flavor.dialect;
  const std::string quote_mark = profile.identifier_quote == '\0'
                                     ? link.text_info(SQL_IDENTIFIER_QUOTE_CHAR)
                                     : std::string(1, profile.identifier_quote);
  if (!trim(quote_mark).empty()) dialect.identifier_quote = quote_mark.front();
  if (dialect.identifier_quote == '`') dialect.backtick_identifiers = true;
  if (!profile.name.empty()) dialect.switch_schema = profile.switch_schema;
  return flavor;
}

// Whether there is more to it than that a transaction begins, such as READ ONLY.
bool has_modes(std::string_view begin, const sql::Dialect& dialect) {
  return !std::ranges::all_of(sql::tokenize(begin, dialect), [](const sql::Token& token) {
    return token.is_one_of("BEGIN START TRANSACTION TRAN WORK");
  });
}

class FamilyMetadata final : public sql::PostgresFamilyMetadata {
 public:
  using PostgresFamilyMetadata::PostgresFamilyMetadata;

  // Only its own: a connection string or a DSN cannot be pointed at another.
  Result<std::vector<sql::meta::Database>> databases() override {
    return std::vector{sql::meta::Database{.name = TRY(resolve({})).database}};
  }
};

class OdbcConnection final : public GuardedConnection {
 public:
  OdbcConnection(std::unique_ptr<Link> link, const ConnectOptions& options)
      : GuardedConnection(flavor_of(*link)),
        link_(std::move(link)),
        statement_timeout_(options.statement_timeout),
        metadata_(*link_, dialect(), flavor().current_schema, options.schema),
        family_(dialect(),
                [this](const std::string& query) { return sql::read_records(*this, query); }) {}

  std::string product() const override {
    return std::string(
        trim(link_->text_info(SQL_DBMS_NAME) + " " + link_->text_info(SQL_DBMS_VER)));
  }
  std::chrono::milliseconds statement_timeout() const override { return statement_timeout_; }
  sql::Diagnostics diagnostics() const override { return link_->diagnostics(); }
  void interrupt(bool interrupted) override { link_->interrupt(interrupted); }
  sql::Explainer explainer() const override {
    return {.plan = std::string(link_->profile().explain)};
  }
  sql::Metadata& metadata() override {
    if (link_->profile().postgres_family) return family_;
    return metadata_;
  }

  // No statement is valid everywhere, but even one that is refused has been to the server.
  Result<void> ping() override {
    const auto answered = DirectConnection::ping();
    if (answered || (answered.error().code != ErrorCode::kIo && !link_->is_dead())) return {};
    return fail(ErrorCode::kIo, "the connection is lost", answered.error().message);
  }

  // Most drivers notice only when they next talk to the server, so an idle link takes a ping. Not
  // so in a transaction, which the ping could disturb, and which is lost either way.
  bool was_ended() override {
    const bool idle = Clock::now() - last_sent_ >= kIdle;
    ended_ = ended_ || ((idle || link_->take_failure()) && link_->is_dead()) ||
             (idle && !in_transaction() && !ping());
    return ended_;
  }

  Result<std::string> switch_to(const sql::Scope& scope) override {
    const bool by_catalog = !metadata_.has_schemas() && scope.schema.empty();
    return DirectConnection::switch_to({.schema = by_catalog ? scope.database : scope.schema});
  }

 private:
  Result<std::unique_ptr<sql::Cursor>> send(std::string_view statement,
                                            sql::Intent /*intent*/) override {
    if (link_->profile().streaming_attribute != 0) {
      TRY(link_->set(link_->profile().streaming_attribute,
                     sql::is_query(statement, dialect()) ? 1 : 0));
    }
    const std::string text(statement);
    auto cursor = open_cursor(*link_, [&text](SQLHSTMT handle) {
      return api().exec_direct(handle, characters(text), SQL_NTS);
    });
    last_sent_ = Clock::now();
    return cursor;
  }

  // ODBC wants to be told of transactions: a driver in auto-commit may commit behind a BEGIN.
  Result<std::uint64_t> control(TransactionControl control, std::string_view statement) override {
    if (link_->profile().transactions_in_sql) {
      TRY(send(statement, sql::Intent::kWrite));
    } else if (control == TransactionControl::kBegin) {
      TRY(leave_auto_commit(statement));
    } else if (in_transaction()) {
      TRY(link_->end_transaction(control == TransactionControl::kCommit ? SQL_COMMIT
                                                                        : SQL_ROLLBACK));
      TRY(link_->set(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON));
    }
    return 0;
  }

  Result<void> leave_auto_commit(std::string_view begin) {
    TRY(link_->set(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF));
    if (!has_modes(begin, dialect())) return {};
    const auto begun = send(begin, sql::Intent::kWrite);
    if (begun) return {};
    if (!in_transaction()) {
      std::ignore = link_->end_transaction(SQL_ROLLBACK);
      std::ignore = link_->set(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON);
    }
    return Failure(begun.error());
  }

  std::unique_ptr<Link> link_;
  std::chrono::milliseconds statement_timeout_;
  StandardMetadata metadata_;
  FamilyMetadata family_;
  Clock::time_point last_sent_ = Clock::now();
  bool ended_ = false;
};

Result<std::unique_ptr<Link>> open_link(const Profile& profile, const sql::Login& login,
                                        sql::Access access) {
  const std::string text = TRY(connection_string(profile, login, access));
  std::vector<std::string> secrets =
      credentials_in(std::string_view(text).substr(0, text.size() - 1));
  if (!login.password.empty()) secrets.push_back(login.password);
  return Link::open(text, std::move(secrets), login.connect_timeout, profile);
}

}  // namespace

Result<std::unique_ptr<sql::DirectConnection>> connect(std::span<const Profile> profiles,
                                                       const sql::Login& login,
                                                       const ConnectOptions& options) {
  Profile profile = TRY(choose_profile(profiles, login));
  std::unique_ptr<Link> link = TRY(open_link(profile, login, options.access));
  // Behind a DSN or an alias, the driver shows only now; and what it needs must be said at the
  // start.
  const Profile* found = profile_of_driver(profiles, link->text_info(SQL_DRIVER_NAME));
  if (profile.name.empty() && found != nullptr) {
    profile = *found;
    link.reset();
    link = TRY(open_link(profile, login, options.access));
  }
  auto connection = std::make_unique<OdbcConnection>(std::move(link), options);
  const std::string switch_schema = TRY(connection->switch_to({.schema = options.schema}));
  if (!switch_schema.empty()) TRY(sql::run_statement(*connection, switch_schema));
  return connection;
}

sql::Connector connector(std::span<const Profile> profiles) {
  return [profiles](const sql::Login& login, const Context& /*context*/) {
    return connect(profiles, login, {});
  };
}

}  // namespace agents::drivers::odbc
