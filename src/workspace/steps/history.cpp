#include "workspace/steps/history.hpp"

#include <algorithm>
#include <set>

#include "workspace/checkpoints/capture.hpp"

namespace agents::workspace {
namespace {

constexpr std::int64_t kOperationsAtOnce = 32;

Result<std::optional<RecordedStep>> own_step(const UnitOfWork& unit,
                                             const catalog::Operation& operation) {
  TRY(unit.catalog().check(operation));
  const std::vector<catalog::Checkpoint> before = TRY(unit.checkpoints(operation.before));
  if (before.empty()) return std::nullopt;
  RecordedStep step{.operation = operation,
                    .id = operation.id,
                    .before_id = operation.before,
                    .after_id = operation.after_id};
  for (catalog::Step& row : TRY(unit.catalog().steps_of(operation.number))) {
    const catalog::Member* member = before.front().member(row.resource_id);
    if (member == nullptr) continue;
    step.kind = row.kind;
    if (!row.after) step.after_id.clear();
    step.parts.push_back({*member, row.after, std::move(row), operation.before});
  }
  if (step.parts.empty()) return std::nullopt;
  std::ranges::sort(step.parts, {}, [](const StepPart& part) { return part.before.name; });
  return step;
}

Result<std::optional<RecordedStep>> outside_step(const UnitOfWork& unit, const RecordedStep& next) {
  RecordedStep step{.operation = {.number = next.operation.number,
                                  .before = next.operation.before,
                                  .created_ms = next.operation.created_ms},
                    .id = next.operation.outside_id,
                    .kind = std::string(kOutside),
                    .after_id = next.before_id};
  std::set<std::string> starts;
  for (const StepPart& part : next.parts) {
    const auto earlier = TRY(step_numbered(unit, part.row.previous));
    if (!earlier) continue;
    const auto left = std::ranges::find(earlier->parts, part.row.resource_id,
                                        [](const StepPart& each) { return each.row.resource_id; });
    if (left == earlier->parts.end() || left->before.location != part.before.location) continue;
    const std::optional<Manifest>& start = left->after;
    if (!start || start->state == part.before.manifest.state) continue;
    catalog::Member before = part.before;
    before.manifest = *start;
    before.scope = merged(before.scope, left->before.scope);
    step.parts.push_back({std::move(before), part.before.manifest, part.row, left->anchor});
    starts.insert(earlier->after_id);
  }
  if (step.parts.empty()) return std::nullopt;
  step.before_id = starts.size() == 1 && !starts.begin()->empty() ? *starts.begin() : step.id;
  return step;
}

catalog::Checkpoint state_around(const RecordedStep& step, bool is_after) {
  catalog::Checkpoint state{.id = is_after ? step.after_id : step.id,
                            .created_ms = step.operation.created_ms,
                            .automatic = true,
                            .message = (is_after ? "after step " : "before step ") + step.id};
  for (const StepPart& part : step.parts) {
    state.members.push_back(part.before);
    if (is_after && part.after) state.members.back().manifest = *part.after;
    state.anchors.push_back(part.anchor);
  }
  return state;
}

}  // namespace

Result<std::vector<RecordedStep>> steps_at(const UnitOfWork& unit,
                                           const catalog::Operation& operation) {
  std::vector<RecordedStep> steps;
  std::optional<RecordedStep> own = TRY(own_step(unit, operation));
  if (!own) return steps;
  steps.push_back(std::move(*own));
  if (auto outside = TRY(outside_step(unit, steps.front()))) steps.push_back(std::move(*outside));
  return steps;
}

Result<std::optional<RecordedStep>> step_numbered(const UnitOfWork& unit, std::int64_t operation) {
  const std::optional<catalog::Operation> found = TRY(unit.catalog().operation(operation));
  return found ? own_step(unit, *found) : std::nullopt;
}

Records records_of(const UnitOfWork& unit, const RecordedStep& step) {
  Records records;
  for (const StepPart& part : step.parts) {
    if (const auto* record = resource_with_id(unit, part.row.resource_id))
      records.push_back(record);
  }
  return records;
}

Result<void> for_each_step(const UnitOfWork& unit, catalog::OperationFilter filter,
                           const std::function<Result<bool>(RecordedStep&)>& visit) {
  for (filter.limit = kOperationsAtOnce;;) {
    const std::vector<catalog::Operation> operations = TRY(unit.catalog().operations(filter));
    for (const catalog::Operation& operation : operations) {
      for (RecordedStep& step : TRY(steps_at(unit, operation))) {
        if (step.is_outside() && !filter.session.empty()) continue;
        if (!TRY(visit(step))) return {};
      }
    }
    if (std::ssize(operations) < filter.limit) return {};
    filter.below = operations.back().number;
  }
}

Result<std::vector<RecordedStep>> steps_named(const UnitOfWork& unit, std::string_view id_prefix) {
  std::vector<RecordedStep> found;
  for (const catalog::Operation& operation : TRY(unit.catalog().operations_named(id_prefix))) {
    for (RecordedStep& step : TRY(steps_at(unit, operation))) {
      if (step.id.starts_with(id_prefix)) found.push_back(std::move(step));
    }
  }
  return found;
}

Result<std::vector<catalog::Checkpoint>> states_named(const UnitOfWork& unit,
                                                      std::string_view id_prefix) {
  std::vector<catalog::Checkpoint> found;
  for (const catalog::Operation& operation : TRY(unit.catalog().operations_named(id_prefix))) {
    for (const RecordedStep& step : TRY(steps_at(unit, operation))) {
      if (step.is_outside()) {
        if (step.id.starts_with(id_prefix)) found.push_back(state_around(step, false));
        continue;
      }
      if (step.after_id.starts_with(id_prefix)) found.push_back(state_around(step, true));
      if (!step.id.starts_with(id_prefix)) continue;
      std::ranges::move(TRY(unit.checkpoints(step.before_id)), std::back_inserter(found));
    }
  }
  return found;
}

}  // namespace agents::workspace
