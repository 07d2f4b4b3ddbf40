#include "handlers/database/trials.hpp"

#include "base/errors.hpp"
#include "handlers/database/file_access.hpp"
#include "handlers/database/operations.hpp"
#include "sql/hiding/connection.hpp"
#include "sql/script.hpp"

namespace agents::handlers {
namespace {

// Turns a write or a delete into a trial.
class StandIn final : public Writable {
 public:
  using Attempt = std::function<Result<void>(const HandlerConfig&, engines::Trial)>;

  StandIn(const engines::Engine& engine, const HandlerConfig& config, Attempt attempt)
      : engine_(engine), config_(config), attempt_(std::move(attempt)) {}

  Result<WriteResult> write(std::string_view /*path*/, std::string_view data,
                            const Context& context) override {
    const auto run = [&](const HandlerConfig& config, std::string_view script) {
      return attempt<WriteResult>(config, script, [&](sql::Connection& connection) {
        return sql::run_script(connection, script, context);
      });
    };
    return with_data_files(engine_, config_, data, context, run);
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    TRY(check_table_name(path));
    return attempt<DeleteResult>(config_, std::nullopt, [&](sql::Connection& connection) {
      return drop_table(connection, path, context);
    });
  }

 private:
  template <class T, class Operation>
  Result<T> attempt(const HandlerConfig& config, std::optional<std::string_view> script,
                    Operation operation) {
    T result;
    const auto run = [&](sql::Connection& connection) {
      const auto hiding = config.hidden.empty() ? nullptr : sql::hiding(connection, config.hidden);
      return operation(hiding ? *hiding : connection).map([&](T done) {
        result = std::move(done);
      });
    };
    TRY(attempt_(config, {script, run}));
    return result;
  }

  const engines::Engine& engine_;
  const HandlerConfig& config_;
  Attempt attempt_;
};

Failure declined() {
  return fail(ErrorCode::kUnsupported, "no transaction could hold this");
}

}  // namespace

Result<std::optional<ResourceChanges>> dry_run_in_transaction(
    const engines::Engine& engine, const HandlerConfig& config, const Change& change,
    const Manifest* previous, const DiffLimits& limits, const Job& job) {
  std::optional<ResourceChanges> outcome(std::in_place);  // Nothing once the engine has declined.
  bool used = false;
  StandIn stand_in(
      engine, config, [&](const HandlerConfig& admitted, engines::Trial trial) -> Result<void> {
        trial.previous = previous;
        trial.limits = limits;
        // Each trial is rolled back, so a second one would not see the first.
        outcome =
            std::exchange(used, true) ? std::nullopt : TRY(engine.dry_run(admitted, trial, job));
        return outcome ? Result<void>() : declined();
      });
  const Result<void> made = change(stand_in);
  if (outcome) TRY(made);
  return outcome;
}

Result<std::optional<Transition>> isolate_in_engine(const engines::Engine& engine,
                                                    const HandlerConfig& config,
                                                    const Change& change, const Manifest& latest,
                                                    const Job& job) {
  Result<std::optional<Transition>> outcome = Transition{latest, latest};
  StandIn stand_in(engine, config,
                   [&](const HandlerConfig& admitted, engines::Trial trial) -> Result<void> {
                     trial.previous = &latest;
                     outcome = engine.isolate(admitted, trial, job);
                     if (!outcome || !*outcome) return declined();
                     const std::optional<Error>& failure = (*outcome)->failure;
                     return failure ? Failure(*failure) : Result<void>();
                   });
  const Result<void> made = change(stand_in);
  if (!made && outcome && *outcome) (*outcome)->failure = made.error();
  return outcome;
}

}  // namespace agents::handlers
