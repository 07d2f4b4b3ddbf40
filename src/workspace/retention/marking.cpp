#include "workspace/retention/marking.hpp"

#include <fmt/core.h>

#include "base/advice.hpp"

namespace agents::workspace {

Result<void> mark_live(store::Reachability& live, const UnitOfWork& unit,
                       const std::vector<catalog::Checkpoint>& checkpoints,
                       const CheckpointIds& expired) {
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    if (expired.contains(checkpoint.id)) continue;
    for (const catalog::Member& member : checkpoint.members) {
      if (const auto damage = TRY(live.visit(member.manifest.root))) {
        return damaged_checkpoint(checkpoint.id, *damage);
      }
    }
  }
  for (const catalog::Step& step : TRY(unit.catalog().steps())) {
    if (!step.after || expired.contains(step.before)) continue;
    if (const auto damage = TRY(live.visit(step.after->root))) {
      return damaged_checkpoint(step.before, *damage);
    }
  }
  return {};
}

Failure damaged_checkpoint(const std::string& id, const Error& damage) {
  return fail(ErrorCode::kDamaged,
              fmt::format("checkpoint {} is damaged, so nothing was removed", id),
              damage.cause.empty() ? damage.message : damage.message + ": " + damage.cause,
              on_command_line(
                  "run `agents verify --repair`, and forget the checkpoints that stay damaged"));
}

}  // namespace agents::workspace
