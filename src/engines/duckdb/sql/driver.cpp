#include "engines/duckdb/sql/driver.hpp"

#include <fmt/core.h>

#include "base/advice.hpp"
#include "engines/duckdb/client/cursor.hpp"
#include "engines/duckdb/client/location.hpp"
#include "engines/duckdb/schema/lineage.hpp"
#include "engines/duckdb/schema/objects.hpp"
#include "engines/duckdb/schema/tables.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/duckdb/sql/guard.hpp"
#include "engines/duckdb/sql/index_watch.hpp"
#include "sql/statements.hpp"

namespace agents::engines::duckdb {
namespace {

using sql::TransactionControl;

Error on_one_line(Error error) {
  error.message = replace_all(trim(error.message), "\n\t", " ");
  error.message = replace_all(replace_all(error.message, "\n\n", " "), "\n", " ");
  return error;
}

class DuckdbConnection final : public sql::Connection, public sql::LineageSource {
 public:
  DuckdbConnection(std::unique_ptr<UserDatabase> database, Use use, const HandlerConfig& config)
      : database_(std::move(database)),
        catalog_{database_->instance(), database_->name()},
        guard_(database_->instance(), database_->path(), config),
        use_(use) {}

  const sql::Dialect& dialect() const override { return kDialect; }
  std::string product() const override {
    return "DuckDB " + replace_all(c::api().library_version(), "v", "");
  }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent intent) override {
    return intent == sql::Intent::kRead ? query(std::string(statement))
                                        : write(std::string(statement));
  }

  void interrupt(bool interrupted) override { instance().link().interrupt(interrupted); }

  sql::Placement placement_of(std::string_view statement) const override {
    return duckdb::placement_of(statement);
  }

  Result<void> begin() override {
    return write("BEGIN").map([](const auto& /*cursor*/) {});
  }

  bool in_transaction() const override { return in_transaction_; }
  std::vector<std::string> side_effects() const override { return guard_.side_effects(); }

  Result<bool> drop(std::string_view name) override {
    const std::vector<Table> tables = TRY(list_tables(catalog_));
    const Table* table = find_table(tables, name);
    if (table == nullptr) return false;
    TRY(write(fmt::format("DROP {} IF EXISTS {}", table->info.type, table->sql_name())));
    return true;
  }

  Result<std::vector<sql::SchemaObject>> schema() override { return read_objects(catalog_); }

  Result<std::vector<std::string>> table_names() override {
    return names_of(TRY(list_tables(catalog_)));
  }

  Result<TableInfo> describe(std::string_view name) override {
    if (!described_) described_ = TRY(describe_tables(catalog_));
    if (const Table* table = find_table(*described_, name)) return table->info;
    return sql::no_such_table(name, names_of(*described_));
  }

  Result<sql::Lineage> lineage() override { return read_lineage(instance()); }

 private:
  const Instance& instance() const { return database_->instance(); }

  Result<std::unique_ptr<sql::Cursor>> query(const std::string& statement) {
    CursorHooks hooks = hooks_for(statement);
    // A SELECT can move a sequence on.
    if (use_ == Use::kWrite && !in_transaction_) {
      TRY(instance().run("BEGIN TRANSACTION READ ONLY"));
      hooks.on_close = [this] { instance().link().roll_back(); };
    }
    return open_cursor(start(guard_.prepare_query(statement)), std::move(hooks));
  }

  Result<std::unique_ptr<sql::Cursor>> write(const std::string& statement) {
    described_.reset();
    const TransactionControl control = sql::transaction_control(statement, kDialect);
    if (!in_transaction_) indexes_ = {};
    const bool reuses_name = indexes_.has_reused_a_name();
    if (reuses_name && control == TransactionControl::kCommit) TRY(database_->bypass_wal());
    indexes_.note(statement);
    auto cursor = open_cursor(start(guard_.prepare_write(statement)), hooks_for(statement));
    const bool ends =
        control == TransactionControl::kCommit || control == TransactionControl::kRollback;
    if (ends && !cursor) instance().link().roll_back();
    if (reuses_name && ends && (!cursor || control == TransactionControl::kRollback)) {
      database_->never_fold_wal();
    }
    in_transaction_ =
        !ends && (in_transaction_ || (cursor && control == TransactionControl::kBegin));
    if (cursor && !in_transaction_ && control != TransactionControl::kRollback) {
      database_->note_commit();
    }
    return cursor;
  }

  CursorHooks hooks_for(const std::string& statement) const {
    return {.explain = [this, statement](Error error) {
      const bool lost = error.code == ErrorCode::kCancelled && !instance().link().is_interrupted();
      return on_one_line(lost ? find_lost_error(statement) : std::move(error));
    }};
  }

  // See Delivery::kStreamed. Where that is harmless, the query runs again with its rows dropped.
  Error find_lost_error(const std::string& query) const {
    if (use_ == Use::kRead) {
      if (const auto again = instance().run("EXPLAIN ANALYZE " + query); !again)
        return again.error();
    }
    return {.code = ErrorCode::kEngine,
            .message = "the query failed after its first rows, and DuckDB did not say why",
            .hint = "run it with EXPLAIN ANALYZE to see the reason"};
  }

  Result<Rows> start(const Result<Link::Prepared>& statement) const {
    return statement
        .and_then([this](const auto& prepared) {
          return instance().start(prepared, Delivery::kStreamed);
        })
        .map_error(on_one_line);
  }

  std::unique_ptr<UserDatabase> database_;
  Catalog catalog_;
  Guard guard_;
  Use use_;
  bool in_transaction_ = false;
  IndexWatch indexes_;
  std::optional<std::vector<Table>> described_;  // DuckDB describes all tables as fast as one.
};

class DuckdbDriver final : public sql::Driver {
 public:
  Result<Location> locate(const HandlerConfig& config) const override {
    return duckdb::locate(config);
  }

  Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const override {
    config.settings["path"] = location;
    config.name.clear();  // So that ":memory:" is not this resource's.
    return config;
  }

  Result<std::unique_ptr<sql::Connection>> connect(const HandlerConfig& config, sql::Access access,
                                                   const Context& context) const override {
    if (access == sql::Access::kSandbox) {
      return fail(ErrorCode::kUnsupported, "DuckDB has no savepoints", {}, "work on a copy");
    }
    const Use use = access == sql::Access::kWrite ? Use::kWrite : Use::kRead;
    return std::make_unique<DuckdbConnection>(TRY(UserDatabase::open(config, use, context)), use,
                                              config);
  }
};

}  // namespace

std::unique_ptr<sql::Connection> connect_for_writing(std::unique_ptr<UserDatabase> database,
                                                     const HandlerConfig& config) {
  return std::make_unique<DuckdbConnection>(std::move(database), Use::kWrite, config);
}

const sql::Driver& driver() {
  static const DuckdbDriver kDriver;
  return kDriver;
}

}  // namespace agents::engines::duckdb
