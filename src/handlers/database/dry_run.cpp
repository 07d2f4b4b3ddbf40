#include "handlers/database/dry_run.hpp"

#include "base/errors.hpp"
#include "handlers/database/operations.hpp"
#include "sql/script.hpp"

namespace agents::handlers {
namespace {

using Outcome = std::optional<ResourceChanges>;
using DryRun = std::function<Result<Outcome>(engines::Trial)>;

class StandIn final : public Writable {
 public:
  explicit StandIn(DryRun dry_run) : dry_run_(std::move(dry_run)) {}

  Result<WriteResult> write(std::string_view /*path*/, std::string_view data,
                            const Context& context) override {
    return attempt<WriteResult>(data, [&](sql::Connection& connection) {
      return sql::run_script(connection, data, context);
    });
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    TRY(check_table_name(path));
    return attempt<DeleteResult>(std::nullopt, [&](sql::Connection& connection) {
      return drop_table(connection, path, context);
    });
  }

  Result<Outcome> try_out(const Change& change) {
    const Result<void> made = change(*this);
    if (!outcome_) return std::nullopt;
    return made.map([this] { return std::move(outcome_); });
  }

 private:
  template <class T, class Operation>
  Result<T> attempt(std::optional<std::string_view> script, Operation operation) {
    T result;
    const auto run = [&](sql::Connection& connection) {
      return operation(connection).map([&](T done) { result = std::move(done); });
    };
    // Each trial is rolled back, so a second one would not see the first.
    outcome_ = std::exchange(used_, true) ? Outcome() : TRY(dry_run_({script, run}));
    if (outcome_) return result;
    return fail(ErrorCode::kUnsupported, "no transaction could take this back");
  }

  DryRun dry_run_;
  bool used_ = false;
  Outcome outcome_{std::in_place};  // Nothing once the engine has declined.
};

}  // namespace

Result<std::optional<ResourceChanges>> dry_run_in_transaction(
    const engines::Engine& engine, const HandlerConfig& config, const Change& change,
    const Manifest* previous, const DiffLimits& limits, const Job& job) {
  return StandIn([&](engines::Trial trial) {
           trial.previous = previous;
           trial.limits = limits;
           return engine.dry_run(config, trial, job);
         })
      .try_out(change);
}

}  // namespace agents::handlers
