#include "agents/database_handler.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/reflink.hpp"
#include "base/text.hpp"
#include "engines/engine.hpp"
#include "handlers/database/copy_sandbox.hpp"
#include "handlers/database/file_access.hpp"
#include "handlers/database/inspection.hpp"
#include "handlers/database/operations.hpp"
#include "handlers/database/transaction_sandbox.hpp"
#include "handlers/database/trials.hpp"
#include "handlers/database/view.hpp"
#include "handlers/live_diff.hpp"
#include "sql/executor.hpp"
#include "sql/hiding/connection.hpp"
#include "sql/script.hpp"
#include "store/scratch_store.hpp"

namespace agents {

using sql::Access;

Result<std::unique_ptr<DatabaseResourceHandler>> DatabaseResourceHandler::create(
    std::string_view engine, HandlerConfig config) {
  const engines::Engine* found = engines::find_engine(engine);
  if (found == nullptr) {
    return fail(ErrorCode::kUnsupported, "there is no driver for " + quote(engine));
  }
  return std::make_unique<DatabaseResourceHandler>(*found, std::move(config));
}

DatabaseResourceHandler::DatabaseResourceHandler(const engines::Engine& engine,
                                                 HandlerConfig config)
    : engine_(engine), config_(std::move(config)), checkpoints_(engine.checkpoints(config_)) {
  // What may reach beyond the database could come back in by another name.
  config_.confined = config_.confined || !config_.hidden.empty();
}

Result<Location> DatabaseResourceHandler::location() const {
  return engine_.driver().locate(config_);
}

Result<void> DatabaseResourceHandler::validate() {
  return engine_.validate(config_);
}

Result<std::string> DatabaseResourceHandler::test(const Context& context) {
  const auto connection = TRY(engine_.driver().connect(config_, Access::kRead, context));
  const auto tables =
      std::ranges::count(TRY(connection->schema()), "table", &sql::SchemaObject::type);
  return connection->product() + ", " + count_of(static_cast<std::uint64_t>(tables), "table");
}

Result<Content> DatabaseResourceHandler::read(std::string_view /*path*/, const Context& context) {
  return handlers::read_ddl(*TRY(engine_.driver().connect(config_, Access::kRead, context)));
}

Result<std::vector<std::string>> DatabaseResourceHandler::list_children(std::string_view /*path*/,
                                                                        const Context& context) {
  return TRY(engine_.driver().connect(config_, Access::kRead, context))->table_names();
}

Result<DiffResult> DatabaseResourceHandler::diff(std::string_view other_location,
                                                 const DiffOptions& options,
                                                 const Context& context) {
  return diff_against(TRY(engine_.driver().relocate(config_, other_location)), options, context);
}

Result<DiffResult> DatabaseResourceHandler::diff_with(ResourceHandler& other,
                                                      const DiffOptions& options,
                                                      const Context& context) {
  const auto* database = dynamic_cast<const DatabaseResourceHandler*>(&other);
  if (database == nullptr || &database->engine_ != &engine_) {
    return ResourceHandler::diff_with(other, options, context);
  }
  return diff_against(database->config_, options, context);
}

Result<DiffResult> DatabaseResourceHandler::diff_against(const HandlerConfig& other,
                                                         const DiffOptions& options,
                                                         const Context& context) {
  DiffResult result = TRY(handlers::compare_schemas(engine_.driver(), config_, other, context));
  if (!options.data) return result;
  const Scope scope{.excludes = {config_.excludes}};
  result.changes.database = TRY(handlers::diff_live(*this, *engine_.checkpoints(other), scope,
                                                    config_, options.limits, context))
                                .changes.database;
  result.no_change = result.changes.empty();
  return result;
}

Result<WriteResult> DatabaseResourceHandler::write(std::string_view /*path*/, std::string_view data,
                                                   const Context& context) {
  const auto run = [&](const HandlerConfig& config, std::string_view text) -> Result<WriteResult> {
    return sql::run_script(
        *TRY(sql::connect_hiding(engine_.driver(), config, Access::kWrite, context)), text,
        context);
  };
  return handlers::with_data_files(engine_, config_, data, context, run);
}

Result<DeleteResult> DatabaseResourceHandler::remove(std::string_view path,
                                                     const Context& context) {
  TRY(handlers::check_table_name(path));
  return handlers::drop_table(
      *TRY(sql::connect_hiding(engine_.driver(), config_, Access::kWrite, context)), path, context);
}

Result<void> DatabaseResourceHandler::query(std::string_view sql, const QueryOptions& options,
                                            RowSink& sink, const Context& context) {
  const auto run = [&](const HandlerConfig& config, std::string_view text) -> Result<void> {
    return sql::run_query(
        *TRY(sql::connect_hiding(engine_.driver(), config, Access::kRead, context)), text, options,
        sink, context);
  };
  return handlers::with_data_files(engine_, config_, sql, context, run);
}

Result<std::vector<TableInfo>> DatabaseResourceHandler::describe(std::string_view table,
                                                                 const Context& context) {
  const auto connection = TRY(engine_.driver().connect(config_, Access::kRead, context));
  return handlers::describe_tables(*connection, table, context);
}

Result<sql::HiddenColumns> DatabaseResourceHandler::hidden_columns() {
  return sql::read_hidden_columns(*TRY(engine_.driver().connect(config_, Access::kRead, {})),
                                  config_.hidden);
}

Result<std::unique_ptr<Sandbox>> DatabaseResourceHandler::begin_sandbox(const Context& context) {
  if (engine_.sandboxes_by_copying())
    return handlers::begin_copy_sandbox(engine_, config_, context);
  return handlers::begin_transaction_sandbox(
      TRY(sql::connect_hiding(engine_.driver(), config_, Access::kSandbox, context)));
}

Result<Settings> DatabaseResourceHandler::place_clone(std::string_view id, const fs::path& folder) {
  return engine_.place_clone(config_, id, folder);
}

Result<void> DatabaseResourceHandler::seed_clone(ResourceHandler& clone, const Manifest& state,
                                                 const Job& job) {
  auto* copy = dynamic_cast<DatabaseResourceHandler*>(&clone);
  if (copy == nullptr || state.condition == Condition::kAbsent) return {};
  const fs::path from = TRY(location()).path;
  const fs::path to = TRY(clone.location()).path;
  if (!from.empty() && can_reflink(from, to.parent_path())) reflink_locked(from, to, job.context);
  if (TRY(engine_.seed_clone(config_, copy->config_, state, job)) || config_.excludes.empty()) {
    return {};
  }
  store::ScratchStore scratch(config_.scratch);
  const Scope everything;
  const Job whole{scratch, everything, job.context};
  TRY(handlers::restore_whole(*copy, TRY(capture(nullptr, whole)), whole));
  return {};
}

Result<void> DatabaseResourceHandler::check_dispensable(const Context& context) {
  return engine_.check_dispensable(config_, context);
}

Result<void> DatabaseResourceHandler::remove_clone(const Context& context) {
  return engine_.remove_clone(config_, context);
}

Result<std::optional<ResourceChanges>> DatabaseResourceHandler::rehearse(const Change& change,
                                                                         const Manifest* previous,
                                                                         const DiffLimits& limits,
                                                                         const Job& job) {
  return handlers::dry_run_in_transaction(engine_, config_, change, previous, limits, job);
}

Result<std::uint64_t> DatabaseResourceHandler::measure(const Scope& scope, const Context& context) {
  auto* measurable = dynamic_cast<Measurable*>(checkpoints_.get());
  return measurable == nullptr ? 0 : measurable->measure(scope, context);
}

Result<std::vector<Finding>> DatabaseResourceHandler::diagnose(const Scope& scope,
                                                               const Context& context) {
  return engine_.diagnose(config_, scope, context);
}

Result<Manifest> DatabaseResourceHandler::capture(const Manifest* previous, const Job& job) {
  return checkpoints_->capture(previous, job);
}

Result<ResourceChanges> DatabaseResourceHandler::compare(const Manifest& before,
                                                         const Manifest& after,
                                                         const DiffLimits& limits, const Job& job) {
  return checkpoints_->compare(before, after, limits, job);
}

Result<std::unique_ptr<ResourceHandler>> DatabaseResourceHandler::view(
    const Manifest& state, const SpareCloneSource& spare, const Job& job) {
  const auto place = [&spare]() -> Result<engines::PastPlace> {
    const SpareClone clone = TRY(spare());
    const HandlerConfig& placed = dynamic_cast<DatabaseResourceHandler&>(clone.handler).config_;
    return engines::PastPlace{handlers::confined_for_view(placed), clone.folder};
  };
  return handlers::view_database(engine_, config_, {.state = state, .place = place}, job);
}

std::unique_ptr<Repair> DatabaseResourceHandler::begin_repair(DamageTest is_damaged,
                                                              const Job& job) {
  return dynamic_cast<Repairable&>(*checkpoints_).begin_repair(std::move(is_damaged), job);
}

Result<bool> DatabaseResourceHandler::equivalent(const Manifest& one, const Manifest& other,
                                                 const Job& job) {
  return checkpoints_->equivalent(one, other, job);
}

Result<std::unique_ptr<Restore>> DatabaseResourceHandler::begin_restore(const Manifest& target,
                                                                        const Job& job) {
  return checkpoints_->begin_restore(target, job);
}

Result<Manifest> DatabaseResourceHandler::merge(const Manifest& ours, Merge& merge,
                                                const Job& job) {
  return checkpoints_->merge(ours, merge, job);
}

Result<std::unique_ptr<Restore>> DatabaseResourceHandler::begin_merge(Merge& merge,
                                                                      const Job& job) {
  return checkpoints_->begin_merge(merge, job);
}

Result<void> DatabaseResourceHandler::write_sql(Merge& merge, const ByteSink& sink,
                                                const Job& job) {
  return checkpoints_->write_sql(merge, sink, job);
}

Result<std::optional<Transition>> DatabaseResourceHandler::isolate(const Change& change,
                                                                   std::string_view /*path*/,
                                                                   const Manifest& latest,
                                                                   const Job& job) {
  return handlers::isolate_in_engine(engine_, config_, change, latest, job);
}

}  // namespace agents
