#include "engines/sqlite/checkpoint/isolation.hpp"

#include "base/errors.hpp"
#include "engines/sqlite/client/live_database.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/sql/driver.hpp"
#include "engines/sqlite/sql/statement_kinds.hpp"
#include "sql/executor.hpp"
#include "sql/script.hpp"

namespace agents::engines::sqlite {
namespace {

class StateRecorder final : public TransactionWatcher {
 public:
  StateRecorder(const HandlerConfig& config, fs::path path, const Manifest& latest, const Job& job)
      : config_(config),
        path_(std::move(path)),
        job_(job),
        states_{latest, latest},
        // It only saves work, so one that cannot be read is no obstacle.
        last_(load_snapshot(latest, job.store).value_or(Snapshot())) {}

  // In WAL mode a second connection keeps the state, so that writers need not wait for its capture.
  Result<void> began(const sqlite_api::Database& database) override {
    database_ = &database;
    if (TRY(database.text("PRAGMA main.journal_mode")) == "wal") {
      reader_.emplace(TRY(LiveDatabase::open(config_, LiveDatabase::Lock::kRead, job_.context)));
      return {};
    }
    const bool was_created = states_.before.condition == Condition::kAbsent &&
                             TRY(EngineFile::main_of(database).size()) == 0;
    if (!was_created)
      states_.after = states_.before = TRY(record(capture_locked(database, path_, last_, job_)));
    return {};
  }

  void committed() override {
    outcome_ = [&]() -> Result<void> {
      if (reader_) states_.before = TRY(record(reader_->capture(last_, unstoppable())));
      reader_.reset();
      return record_after();
    }();
    has_committed_ = true;
  }

  // What came after the commit, such as a VACUUM, belongs to the change if nobody else has written.
  Result<Transition> finish(bool may_have_gone_on) {
    reader_.reset();
    TRY(outcome_);
    if (has_committed_ && may_have_gone_on && database_->run("BEGIN")) {
      if (database_->integer("PRAGMA main.data_version") == version_) TRY(record_after());
      TRY(database_->run("ROLLBACK"));
    }
    return states_;
  }

 private:
  Job unstoppable() const { return {job_.store, job_.scope, to_the_end_}; }

  Result<Manifest> record(Result<Snapshot> snapshot) {
    last_ = TRY(std::move(snapshot));
    return save_snapshot(last_, job_.store);
  }

  Result<void> record_after() {
    version_ = TRY(database_->integer("PRAGMA main.data_version"));
    states_.after = TRY(record(capture_locked(*database_, path_, last_, unstoppable())));
    return {};
  }

  const HandlerConfig& config_;
  fs::path path_;
  Job job_;
  Context to_the_end_;
  Transition states_;
  Snapshot last_;
  const sqlite_api::Database* database_ = nullptr;
  std::optional<LiveDatabase> reader_;
  bool has_committed_ = false;
  std::int64_t version_ = 0;
  Result<void> outcome_;
};

struct ScriptShape {
  bool has_transaction = false;
  bool writes_before = false;
  bool goes_on_after = false;
};

Result<ScriptShape> shape_of(std::string_view script) {
  ScriptShape shape;
  TRY(sql::holds_for_each_statement(script, kDialect, [&](std::string_view statement) {
    const sql::Placement placement = placement_of(statement);
    if (placement == sql::Placement::kInside) shape.has_transaction = true;
    if (placement == sql::Placement::kAfter) shape.goes_on_after = true;
    if (sets_auto_vacuum(statement)) shape.writes_before = true;
    return true;
  }));
  return shape;
}

// A lone DROP would commit by itself.
Result<void> run_in_transaction(const Trial& trial, sql::Connection& connection,
                                const Context& context) {
  {
    const sql::Watchdog watchdog(connection, {}, context);
    TRY(connection.begin());
  }
  TRY(trial.run(connection));
  TRY(sql::run_statement(connection, "COMMIT"));
  return {};
}

}  // namespace

Result<std::optional<Transition>> isolate_trial(const HandlerConfig& config, const Trial& trial,
                                                const Job& job) {
  // Whatever is wrong with the script or the file is reported when it is run the ordinary way.
  const auto shape = trial.script ? shape_of(*trial.script) : ScriptShape{.has_transaction = true};
  if (!shape || !shape->has_transaction || shape->writes_before) return std::nullopt;
  if (!trial.script && trial.previous->condition != Condition::kPresent) return std::nullopt;
  StateRecorder recorder(config, TRY(database_path(config)), *trial.previous, job);
  const auto connection = connect_watched(config, recorder, job.context);
  if (!connection && connection.error().code == ErrorCode::kBusy) {
    return Transition{*trial.previous, *trial.previous, connection.error()};
  }
  if (!connection) return std::nullopt;
  const Result<void> made =
      trial.script ? trial.run(**connection) : run_in_transaction(trial, **connection, job.context);
  Transition transition = TRY(recorder.finish(shape->goes_on_after));
  if (!made) transition.failure = made.error();
  return transition;
}

}  // namespace agents::engines::sqlite
