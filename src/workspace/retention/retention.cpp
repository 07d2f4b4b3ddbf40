#include "workspace/retention/retention.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/steps/history.hpp"

namespace agents::workspace {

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

Result<std::set<std::string>> expired_checkpoints(
    const UnitOfWork& unit, const std::vector<catalog::Checkpoint>& checkpoints,
    const GcOptions& options) {
  std::set<std::string> expired;
  if (!options.keep_last && !options.keep_within) return expired;

  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::size_t keep_last = std::max<std::size_t>(options.keep_last.value_or(0), 1);
  std::map<std::string, std::size_t> seen;  // For each resource, how many of its checkpoints.
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    const auto age = std::chrono::floor<std::chrono::seconds>(
        now - std::chrono::milliseconds(checkpoint.created_ms));
    bool keep = !checkpoint.automatic || (options.keep_within && age < *options.keep_within);
    for (const catalog::Member& member : checkpoint.members) {
      keep |= ++seen[member.resource_id] <= keep_last;
    }
    if (!keep) expired.insert(checkpoint.id);
  }
  for (const auto& [id, reason] : TRY(pinned_checkpoints(unit))) expired.erase(id);
  for (const ResourceRecord& record : unit.registered()) {
    if (const auto step = TRY(unit.catalog().last_open_step(record.id)))
      expired.erase(step->before);
  }
  return expired;
}

}  // namespace agents::workspace
