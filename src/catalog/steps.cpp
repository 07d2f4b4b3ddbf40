#include "base/errors.hpp"
#include "catalog/catalog.hpp"

namespace agents::catalog {
namespace {

std::int64_t code_of(Step::State state) {
  return static_cast<std::int64_t>(state);
}

}  // namespace

Result<std::int64_t> Catalog::next_operation() const {
  return database_.integer("SELECT coalesce(max(operation), 0) + 1 FROM steps");
}

Result<void> Catalog::save_step(const Step& step) const {
  const std::string after = step.after ? encode(*step.after) : "";
  return database_.run("INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, x''))",
                       {step.operation, step.resource_id, step.kind, step.before, step.target,
                        step.finish_command, code_of(step.state), sqlite_api::Blob{after}});
}

Result<void> Catalog::remove_step(const Step& step) const {
  return database_.run("DELETE FROM steps WHERE operation = ? AND resource_id = ?",
                       {step.operation, step.resource_id});
}

Result<std::vector<Step>> Catalog::open_steps(std::string_view resource_id) const {
  return select_steps("state IN (?, ?) AND resource_id = ?",
                      {code_of(Step::State::kStarted), code_of(Step::State::kDone), resource_id});
}

Result<std::vector<Step>> Catalog::open_steps() const {
  return select_steps("state <> ?", {code_of(Step::State::kClosed)});
}

Result<std::vector<Step>> Catalog::unfinished_restores() const {
  return select_steps("state = ? AND target <> ''", {code_of(Step::State::kStarted)});
}

Result<std::vector<Step>> Catalog::select_steps(std::string_view condition,
                                                sqlite_api::Parameters parameters) const {
  std::vector<Step> steps;
  auto row = TRY(database_.prepare(
      "SELECT operation, resource_id, kind, before, target, finish_command, state, after"
      " FROM steps WHERE " +
          std::string(condition) + " ORDER BY operation DESC",
      parameters));
  while (TRY(row.step())) {
    steps.push_back({.operation = row.integer(0),
                     .resource_id = row.text(1),
                     .kind = row.text(2),
                     .before = row.text(3),
                     .target = row.text(4),
                     .finish_command = row.text(5),
                     .state = static_cast<Step::State>(row.integer(6))});
    if (!row.is_null(7)) steps.back().after = TRY(decode_manifest(row.view(7)));
  }
  return steps;
}

}  // namespace agents::catalog
