#include "engines/duckdb/sql/dbx_connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/errors.hpp"
#include "engines/duckdb/client/cursor.hpp"
#include "engines/duckdb/client/instance.hpp"
#include "engines/duckdb/client/location.hpp"
#include "engines/duckdb/schema/metadata.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/duckdb/sql/index_watch.hpp"
#include "sql/statements.hpp"

namespace agents::engines::duckdb {
namespace {

using sql::TransactionControl;

// One user of the process's only instance of a database. Two instances would not see each other's
// lock on the file, so one has closed before the next opens.
class Share {
 public:
  Share() = default;
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;

  ~Share() {
    const std::scoped_lock lock(registry().mutex);
    instance_.reset();
  }

  // An empty path is the database in memory.
  Result<void> open(const fs::path& path) {
    const std::scoped_lock lock(registry().mutex);
    auto& instances = registry().instances;
    std::erase_if(instances, [](const auto& each) { return each.second.expired(); });
    const auto known = std::ranges::find_if(instances, [&](const auto& each) {
      std::error_code missing;
      return each.first == path || fs::equivalent(each.first, path, missing);
    });
    instance_ = known != instances.end()
                    ? known->second.lock()
                    : std::make_shared<Instance>(TRY(Instance::open(path, {})));
    instances.emplace(path, instance_);
    return {};
  }

  const Instance& operator*() const { return *instance_; }
  const Instance* operator->() const { return instance_.get(); }

 private:
  struct Registry {
    std::mutex mutex;
    std::map<fs::path, std::weak_ptr<Instance>> instances;
  };

  static Registry& registry() {
    static Registry instance;
    return instance;
  }

  std::shared_ptr<Instance> instance_;
};

class DbxConnection final : public sql::DirectConnection {
 public:
  Result<void> start(const fs::path& path) {
    TRY(share_.open(path));
    link_ = TRY(share_->connect());
    // No row arrives until this buffer is full.
    TRY(link_->start("SET streaming_buffer_size = '32KB'"));
    metadata_ = make_metadata(*share_, *link_);
    home_ = TRY(metadata_->resolve({})).database;
    return {};
  }

  const sql::Dialect& dialect() const override { return kDialect; }
  std::string product() const override {
    return "DuckDB " + replace_all(c::api().library_version(), "v", "");
  }

  // DuckDB does not tell whether a transaction is open, so this keeps track.
  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement,
                                               sql::Intent /*intent*/) override {
    const TransactionControl control = sql::transaction_control(statement, kDialect);
    if (!in_transaction_) indexes_ = {};
    // Only a session that has the database to itself can commit this safely.
    if (indexes_.would_reuse_a_name(statement)) {
      return fail(ErrorCode::kUnsupported,
                  "DuckDB cannot drop an index and create one of that name in one transaction",
                  "commit in between, or choose another name");
    }
    auto cursor = open_cursor(rows_of(std::string(statement)),
                              {.explain = std::bind_front(&DbxConnection::explain, this)});
    if (cursor) indexes_.note(statement);
    if (control == TransactionControl::kBegin) {
      in_transaction_ = in_transaction_ || cursor;
    } else if (control != TransactionControl::kNone) {
      if (!cursor) link_->roll_back();
      in_transaction_ = false;
    }
    return cursor;
  }

  void interrupt(bool interrupted) override { link_->interrupt(interrupted); }
  bool in_transaction() const override { return in_transaction_; }

  sql::Metadata& metadata() override { return *metadata_; }
  Result<void> ping() override { return {}; }

  // In a failed transaction, COMMIT alone would roll back and report success.
  Result<void> commit() override {
    TRY(link_->start("SELECT 1"));
    return DirectConnection::commit();
  }

  // A client may give the file's path as the database.
  Result<std::string> switch_to(const sql::Scope& scope) override {
    const bool elsewhere = !scope.database.empty() && scope.database != home_ &&
                           TRY(metadata_->resolve(scope)).database == scope.database;
    if (!elsewhere && scope.schema.empty()) return {};
    return use({elsewhere ? scope.database : home_, scope.schema.empty() ? "main" : scope.schema});
  }

  Result<std::string> switch_back() override { return metadata_->resolve({}).map(use); }

  sql::Explainer explainer() const override {
    return {"EXPLAIN (FORMAT TEXT)", "EXPLAIN ANALYZE", "explain_value"};
  }

 private:
  static std::string use(const sql::Scope& scope) {
    return fmt::format("USE {}.{}", kDialect.quote(scope.database), kDialect.quote(scope.schema));
  }

  Result<Rows> rows_of(const std::string& statement) {
    return share_->rows_of(TRY(link_->start(TRY(link_->prepare(statement)), Delivery::kStreamed)));
  }

  // See Delivery::kStreamed.
  Error explain(Error error) const {
    if (error.code != ErrorCode::kCancelled || link_->is_interrupted()) return error;
    return {ErrorCode::kEngine, "the query failed after its first rows, and DuckDB did not say why",
            "run it with EXPLAIN ANALYZE to see the reason"};
  }

  Share share_;
  std::unique_ptr<Link> link_;
  std::unique_ptr<sql::Metadata> metadata_;
  std::string home_;  // What DuckDB calls the database that was opened.
  bool in_transaction_ = false;
  IndexWatch indexes_;
};

}  // namespace

Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context) {
  TRY(context.check());
  const std::string& path = login.file();
  if (path.empty()) {
    return fail(ErrorCode::kInvalidArgument, "no file is named", "give its path as the database");
  }
  auto connection = std::make_unique<DbxConnection>();
  TRY(connection->start(TRY(locate({.settings = {{"path", path}}})).path));
  return connection;
}

}  // namespace agents::engines::duckdb
