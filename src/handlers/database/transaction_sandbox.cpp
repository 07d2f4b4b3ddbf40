#include "handlers/database/transaction_sandbox.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "handlers/database/operations.hpp"
#include "sql/executor.hpp"
#include "sql/script.hpp"

namespace agents::handlers {
namespace {

class TransactionSandbox final : public Sandbox {
 public:
  explicit TransactionSandbox(std::unique_ptr<sql::Connection> connection)
      : connection_(std::move(connection)) {}

  std::string name() const override { return {}; }

  Result<Content> read(std::string_view /*path*/, const Context& context) override {
    return run(context, [&] { return read_ddl(*connection_); });
  }

  Result<WriteResult> write(std::string_view /*path*/, std::string_view data,
                            const Context& context) override {
    return run(context, [&] { return sql::run_script(*connection_, data, context); });
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    return run(context, [&] { return drop_table(*connection_, path, context); });
  }

  Result<std::vector<std::string>> list_children(std::string_view /*path*/,
                                                 const Context& context) override {
    return run(context, [&] { return connection_->table_names(); });
  }

  Result<QueryResult> query(std::string_view sql, const QueryOptions& options,
                            const Context& context) override {
    return run(context, [&]() -> Result<QueryResult> {
      QueryResult result;
      TRY(sql::run_query(*connection_, sql, options, result, context));
      return result;
    });
  }

  Result<CheckpointResult> create_checkpoint(const Context& context) override {
    return run(context, [&]() -> Result<CheckpointResult> {
      std::string id = random_hex(12);
      TRY(sql::run_statement(*connection_, "SAVEPOINT checkpoint_" + id));
      return CheckpointResult{.checkpoint_id = savepoints_.emplace_back(std::move(id))};
    });
  }

  Result<RollbackResult> rollback_to(std::string_view id, const Context& context) override {
    return run(context, [&]() -> Result<RollbackResult> {
      const auto found = std::ranges::find(savepoints_, id);
      if (found == savepoints_.end()) return no_sandbox_checkpoint(id);
      TRY(sql::run_statement(*connection_, "ROLLBACK TO SAVEPOINT checkpoint_" + *found));
      savepoints_.erase(found + 1, savepoints_.end());
      return RollbackResult{.checkpoint_id = savepoints_.back()};
    });
  }

  Result<void> discard() override {
    connection_.reset();
    return {};
  }

 private:
  template <class Operation>
  std::invoke_result_t<Operation> run(const Context& context, Operation operation) {
    if (!connection_) return sandbox_has_ended();
    TRY(context.check());
    auto result = without_exceptions(operation);
    if (connection_->in_transaction()) return result;
    // Some failures make an engine roll the whole transaction back.
    connection_.reset();
    Error error = retitled(result ? Error{.code = ErrorCode::kEngine} : result.error(),
                           "the engine rolled back the sandbox, which has ended");
    advise(error, "the original is unchanged; create a new sandbox");
    return Failure(std::move(error));
  }

  std::unique_ptr<sql::Connection> connection_;
  std::vector<std::string> savepoints_;
};

}  // namespace

Result<std::unique_ptr<Sandbox>> begin_transaction_sandbox(
    std::unique_ptr<sql::Connection> connection) {
  TRY(connection->begin());
  return std::make_unique<TransactionSandbox>(std::move(connection));
}

}  // namespace agents::handlers
