#include "workspace/retention/retention.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/steps/history.hpp"

namespace agents::workspace {

bool is_younger(std::int64_t time_ms, std::chrono::seconds age) {
  const std::chrono::milliseconds since(catalog::now_ms() - time_ms);
  return std::chrono::floor<std::chrono::seconds>(since) < age;
}

Result<std::map<std::string, std::string>> pinned_checkpoints(const UnitOfWork& unit) {
  std::map<std::string, std::string> pinned;
  for (const ResourceRecord& record : TRY(unit.catalog().resources())) {
    if (!record.sandbox_base.empty()) {
      pinned[record.sandbox_base] = "it is the base of " + quote(record.name);
    }
  }
  for (const catalog::Step& step : TRY(unit.catalog().unfinished_restores())) {
    pinned[step.before] = pinned[step.target] = "`" + step.finish_command + "` is unfinished";
    for (const catalog::Checkpoint& target : TRY(states_named(unit, step.target))) {
      for (const std::string& anchor : target.anchors) pinned[anchor] = pinned[step.target];
    }
  }
  return pinned;
}

Result<CheckpointIds> checkpoints_in_use(const UnitOfWork& unit) {
  CheckpointIds ids;
  for (const auto& [id, reason] : TRY(pinned_checkpoints(unit))) ids.insert(id);
  for (std::string& id : TRY(unit.catalog().checkpoints_of_calls())) ids.insert(std::move(id));
  for (const ResourceRecord& record : unit.registered()) {
    if (const auto step = TRY(unit.catalog().last_open_step(record.id))) ids.insert(step->before);
  }
  return ids;
}

Result<CheckpointIds> checkpoints_behind(const UnitOfWork& unit,
                                         const catalog::Operation& operation) {
  CheckpointIds ids = {operation.before};
  for (const RecordedStep& step : TRY(steps_at(unit, operation))) {
    for (const StepPart& part : step.parts) ids.insert(part.anchor);
  }
  return ids;
}

Result<CheckpointIds> expired_checkpoints(const UnitOfWork& unit,
                                          const std::vector<catalog::Checkpoint>& checkpoints,
                                          const GcOptions& options) {
  CheckpointIds expired;
  if (!options.keep_last && !options.keep_within) return expired;

  const auto is_young = [&](std::int64_t time_ms) {
    return options.keep_within && is_younger(time_ms, *options.keep_within);
  };
  const std::size_t keep_last = std::max<std::size_t>(options.keep_last.value_or(0), 1);
  std::map<std::string, std::size_t> seen;  // For each resource, how many of its checkpoints.
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    bool keep = !checkpoint.automatic || is_young(checkpoint.created_ms);
    for (const catalog::Member& member : checkpoint.members) {
      keep |= ++seen[member.resource_id] <= keep_last;
    }
    if (!keep) expired.insert(checkpoint.id);
  }
  for (const std::string& id : TRY(checkpoints_in_use(unit))) expired.erase(id);
  for (const catalog::Operation& operation : TRY(unit.catalog().operations({}))) {
    if (expired.empty() || !is_young(operation.created_ms)) continue;
    for (const std::string& id : TRY(checkpoints_behind(unit, operation))) expired.erase(id);
  }
  return expired;
}

}  // namespace agents::workspace
