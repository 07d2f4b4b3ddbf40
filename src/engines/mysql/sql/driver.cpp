#include "engines/mysql/sql/driver.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/client/cursor.hpp"
#include "engines/mysql/schema/definitions.hpp"
#include "engines/mysql/schema/lineage.hpp"
#include "engines/mysql/schema/tables.hpp"
#include "engines/mysql/sql/guard.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using sql::Access;
using sql::Intent;

class MysqlConnection final : public sql::Connection, public sql::LineageSource {
 public:
  MysqlConnection(std::unique_ptr<Link> link, Access access, bool confined,
                  DropWatch before_drop = {})
      : link_(std::move(link)),
        access_(access),
        guard_(*link_, access, confined),
        before_drop_(std::move(before_drop)) {}

  Result<void> start() {
    // A script may create the database.
    if (!link_->has_database() && access_ != Access::kWrite) TRY(link_->select_database());
    TRY(guard_.refresh());
    return resume();
  }

  const sql::Dialect& dialect() const override { return dialect_; }
  std::string product() const override { return link_->product().name(); }

  std::string summary() const override {
    const Address& address = link_->address();
    return fmt::format("{} at {}{}", product(), address.location().text,
                       address.user.empty() ? "" : " as " + quote(address.user));
  }

  std::chrono::milliseconds statement_timeout() const override {
    return link_->address().timeouts.statement;
  }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement, Intent intent) override {
    TRY(resume());
    const Tokens tokens = read_as(link_->product(), statement, dialect_);
    if (intent == Intent::kRead && explains_a_change(tokens)) TRY(guard_.load_hazards());
    TRY(guard_.admit(tokens, intent, dialect_));
    auto cursor = intent == Intent::kRead ? read(statement, tokens) : write(statement, tokens);
    if (cursor) return cursor;
    deadlocked_ = link_->error_number() == ER_LOCK_DEADLOCK;
    // The report of a failed script must know the tables that it has created.
    if (access_ == Access::kWrite && intent == Intent::kWrite) std::ignore = guard_.refresh();
    return cursor;
  }

  void interrupt(bool interrupted) override { link_->interrupt(interrupted); }

  sql::Placement placement_of(std::string_view statement) const override {
    return guard_.placement_of(read_as(link_->product(), statement, dialect_));
  }

  Result<void> begin() override {
    TRY(resume());
    TRY(allow_writes());
    // Only a statement that names its id can end an XA transaction, and DDL cannot run in one.
    return link_->run(access_ == Access::kSandbox ? "XA START '" + random_hex(32) + "'"
                                                  : "START TRANSACTION");
  }

  // After a deadlock an XA transaction is empty and useless, but the server calls it open.
  bool in_transaction() const override {
    return link_->in_transaction() && after_query_ != "ROLLBACK" &&
           (!deadlocked_ || access_ != Access::kSandbox);
  }

  std::vector<std::string> side_effects() const override { return guard_.side_effects(); }

  Result<bool> drop(std::string_view table) override {
    if (before_drop_) TRY(before_drop_(table));
    TRY(resume());
    const std::vector<Definition> found = TRY(list_relations(*link_, table));
    if (found.size() != 1 || found[0].type == ObjectType::kSequence) return false;
    TRY(execute("DROP " + found[0].reference(), Intent::kWrite));
    return true;
  }

  Result<std::vector<sql::SchemaObject>> schema() override {
    return resume().and_then([&] { return read_schema(*link_); });
  }
  Result<std::vector<std::string>> table_names() override {
    return resume().and_then([&] { return read_table_names(*link_); });
  }
  Result<TableInfo> describe(std::string_view table) override {
    return resume().and_then([&] { return describe_table(*link_, table); });
  }

  Result<sql::Lineage> lineage() override {
    return resume().and_then([&] { return read_lineage(*link_); });
  }

 private:
  // Finishes what the last statement left, once its cursor is gone.
  Result<void> resume() {
    const bool had_transaction = in_transaction();
    if (link_->was_ended()) TRY(reconnect(had_transaction));
    const bool is_open = after_query_ == "ROLLBACK" || in_transaction();
    if (!after_query_.empty() && is_open) TRY(link_->run(after_query_));
    after_query_.clear();
    if (!dialect_known_) dialect_ = dialect_under(TRY(link_->value("SELECT @@sql_mode LIMIT 1")));
    dialect_known_ = true;
    return {};
  }

  Result<void> reconnect(bool had_transaction) {
    if (std::exchange(has_settings_, false) || had_transaction || access_ == Access::kSandbox) {
      return fail(ErrorCode::kIo, "the server ended the connection",
                  had_transaction ? "its open transaction was rolled back"
                                  : "its session settings are lost",
                  "start again");
    }
    read_only_ = dialect_known_ = false;
    return link_->connect();
  }

  Result<std::unique_ptr<sql::Cursor>> read(std::string_view statement, const Tokens& tokens) {
    if (in_transaction()) {
      // Too late for read-only, so whatever a function writes is taken back.
      TRY(link_->run(query_savepoint_));
      after_query_ = "ROLLBACK TO " + query_savepoint_;
    } else if (explains_a_change(tokens)) {
      // A read-only session refuses even the plan. The optimizer may call a function.
      TRY(allow_writes());
      TRY(link_->run("START TRANSACTION"));
      after_query_ = "ROLLBACK";
    } else {
      // Unlike a read-only transaction, which DDL would end, this also refuses DDL.
      TRY(link_->run("SET SESSION TRANSACTION READ ONLY"));
      read_only_ = true;
    }
    return open_query(*link_, statement);
  }

  Result<std::unique_ptr<sql::Cursor>> write(std::string_view statement, const Tokens& tokens) {
    TRY(allow_writes());
    const sql::Token first = tokens.empty() ? sql::Token() : tokens.front();
    // Each script in a sandbox starts with one, and other connections may have changed the schema.
    if (access_ == Access::kSandbox && first.is("SAVEPOINT")) TRY(guard_.refresh());
    if (first.is("SET")) dialect_known_ = false;
    if (first.is_one_of("SET USE LOCK")) has_settings_ = true;
    return open_cursor(*link_, statement, kind_of(tokens) != StatementKind::kCommits);
  }

  Result<void> allow_writes() {
    if (read_only_) TRY(link_->run("SET SESSION TRANSACTION READ WRITE"));
    read_only_ = false;
    return {};
  }

  std::unique_ptr<Link> link_;
  Access access_;
  Guard guard_;
  DropWatch before_drop_;
  sql::Dialect dialect_ = kDialect;
  bool dialect_known_ = false;
  bool read_only_ = false;
  bool has_settings_ = false;  // A new connection would silently differ from this one.
  bool deadlocked_ = false;
  std::string after_query_;  // What takes back the last statement, if that was not read-only.
  std::string query_savepoint_ = "SAVEPOINT query_" + random_hex(16);
};

class MysqlDriver final : public sql::Driver {
 public:
  Result<Location> locate(const HandlerConfig& config) const override {
    return TRY(Address::of(config)).location();
  }

  Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const override {
    return mysql::relocate(std::move(config), location);
  }

  Result<std::unique_ptr<sql::Connection>> connect(const HandlerConfig& config, Access access,
                                                   const Context& context) const override {
    TRY(context.check());
    auto connection = std::make_unique<MysqlConnection>(TRY(Link::open(TRY(Address::of(config)))),
                                                        access, config.confined);
    TRY(connection->start());
    return connection;
  }
};

}  // namespace

Result<std::unique_ptr<sql::Connection>> sandbox_on(std::unique_ptr<Link> link) {
  auto connection = std::make_unique<MysqlConnection>(std::move(link), Access::kSandbox, true);
  TRY(connection->start());
  return connection;
}

Result<std::unique_ptr<sql::Connection>> writer_on(std::unique_ptr<Link> link, bool confined,
                                                   DropWatch before_drop) {
  auto connection = std::make_unique<MysqlConnection>(std::move(link), Access::kWrite, confined,
                                                      std::move(before_drop));
  TRY(connection->start());
  return connection;
}

const sql::Driver& driver() {
  static const MysqlDriver kDriver;
  return kDriver;
}

}  // namespace agents::engines::mysql
