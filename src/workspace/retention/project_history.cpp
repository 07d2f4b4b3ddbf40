#include "workspace/retention/project_history.hpp"

#include <map>

namespace agents::workspace {
namespace {

// The next step starts from what the one that ended last has left.
void keep_open_ends(ProjectHistory& history) {
  std::map<std::string, const catalog::Step*> last;
  for (const catalog::Step& step : history.steps) {
    if (step.state == catalog::Step::State::kStarted) history.expendable.erase(step.before);
    const catalog::Step*& latest = last[step.resource_id];
    if (latest == nullptr || step.ended > latest->ended) latest = &step;
  }
  for (const auto& [resource, step] : last) history.expendable.erase(step->before);
}

}  // namespace

bool belongs_to(const ProjectRecord& project, std::string_view resource_name) {
  return resource_name.starts_with(project.name + "/");
}

Result<ProjectHistory> ProjectHistory::read(const UnitOfWork& unit, const ProjectRecord& project) {
  ProjectHistory history;
  std::vector<catalog::Checkpoint> checkpoints = TRY(unit.catalog().checkpoints());
  // Whatever its members are called, a pulled checkpoint is no part of a project.
  std::erase_if(checkpoints, [](const catalog::Checkpoint& each) { return !each.origin.empty(); });
  history.expendable = TRY(expired_checkpoints(unit, checkpoints, {.keep_within = kRecent}));
  std::set<std::string> resource_ids;
  for (catalog::Checkpoint& checkpoint : checkpoints) {
    const auto others = std::erase_if(checkpoint.members, [&](const catalog::Member& member) {
      return !belongs_to(project, member.name);
    });
    if (others > 0) history.expendable.erase(checkpoint.id);
    if (checkpoint.members.empty()) continue;
    if (others > 0) history.shared.insert(checkpoint.id);
    for (const catalog::Member& member : checkpoint.members) {
      resource_ids.insert(member.resource_id);
    }
    history.checkpoints.push_back(std::move(checkpoint));
  }
  history.steps = TRY(unit.catalog().steps());
  std::erase_if(history.steps, [&](const catalog::Step& step) {
    return !resource_ids.contains(step.resource_id);
  });
  keep_open_ends(history);
  return history;
}

}  // namespace agents::workspace
