#include "base/errors.hpp"
#include "catalog/catalog.hpp"

namespace agents::catalog {
namespace {

std::int64_t code_of(Step::State state) {
  return static_cast<std::int64_t>(state);
}

}  // namespace

Result<void> Catalog::begin_step(Step& step) const {
  const std::vector<Step> last = TRY(select_steps(
      "resource_id = ?1 AND ended = (SELECT max(ended) FROM steps WHERE resource_id = ?1) AND"
      " (SELECT after IS NOT NULL FROM steps WHERE resource_id = ?1 ORDER BY operation DESC LIMIT "
      "1)",
      {step.resource_id}));
  step.previous = last.empty() ? 0 : last.front().operation;
  return save_step(step);
}

Result<void> Catalog::end_step(Step& step) const {
  return transaction([&]() -> Result<void> {
    step.ended = TRY(database_.integer(
        "SELECT max(coalesce(max(ended), 0) + 1, ?) FROM steps WHERE resource_id = ?",
        {now_ms(), step.resource_id}));
    TRY(database_.run("UPDATE steps SET previous = 0 WHERE resource_id = ? AND operation > ?",
                      {step.resource_id, step.operation}));
    return save_step(step);
  });
}

Result<void> Catalog::save_step(const Step& step) const {
  const std::string after = step.after ? encode(*step.after) : "";
  // An update, and not a replacement, so that a damaged row is noticed.
  return change(
      "INSERT INTO steps VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, nullif(?8, x''), ?9, ?10)"
      " ON CONFLICT DO UPDATE SET (kind, before, target, finish_command, state, after, previous,"
      "  ended) = (?3, ?4, ?5, ?6, ?7, excluded.after, ?9, ?10)",
      {step.operation, step.resource_id, step.kind, step.before, step.target, step.finish_command,
       code_of(step.state), sqlite_api::Blob{after}, step.previous, step.ended});
}

Result<std::vector<Step>> Catalog::steps() const {
  return select_steps("true", {});
}

Result<std::vector<Step>> Catalog::steps_of(std::int64_t operation) const {
  return select_steps("operation = ?", {operation});
}

Result<std::vector<Step>> Catalog::steps_since(std::string_view resource_id,
                                               std::int64_t operation) const {
  return select_steps("resource_id = ? AND operation >= ?", {resource_id, operation});
}

Result<std::optional<Step>> Catalog::last_open_step(std::string_view resource_id) const {
  std::vector<Step> found =
      TRY(select_steps("resource_id = ?1 AND operation = (SELECT operation FROM steps"
                       " WHERE resource_id = ?1 AND state <> ?2 ORDER BY operation DESC LIMIT 1)",
                       {resource_id, code_of(Step::State::kClosed)}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Result<std::optional<Step>> Catalog::last_ended_step(std::string_view resource_id) const {
  std::vector<Step> found =
      TRY(select_steps("resource_id = ?1 AND after IS NOT NULL AND"
                       " ended = (SELECT max(ended) FROM steps WHERE resource_id = ?1)",
                       {resource_id}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Result<std::vector<Step>> Catalog::unfinished_steps() const {
  return select_steps("state = ?", {code_of(Step::State::kStarted)});
}

Result<std::vector<Step>> Catalog::unfinished_restores() const {
  return select_steps("state = ? AND target <> ''", {code_of(Step::State::kStarted)});
}

Result<std::vector<Step>> Catalog::select_steps(std::string_view condition,
                                                sqlite_api::Parameters parameters) const {
  std::vector<Step> steps;
  // A catalog that a full disk keeps from being upgraded lacks the last two, which then read as 0.
  auto row = TRY(database_.prepare(
      "SELECT * FROM steps WHERE " + std::string(condition) + " ORDER BY operation DESC",
      parameters));
  while (TRY(row.step())) {
    steps.push_back({.operation = row.integer(0),
                     .resource_id = row.text(1),
                     .kind = row.text(2),
                     .before = row.text(3),
                     .target = row.text(4),
                     .finish_command = row.text(5),
                     .state = static_cast<Step::State>(row.integer(6)),
                     .previous = row.integer(8),
                     .ended = row.integer(9)});
    if (!row.is_null(7)) steps.back().after = TRY(decode_manifest(row.view(7)));
  }
  return steps;
}

}  // namespace agents::catalog
