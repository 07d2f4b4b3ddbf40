#include "workspace/repair/survey.hpp"

#include <algorithm>

namespace agents::workspace {

Result<void> Survey::read_all() {
  TRY(store_.check_index());
  TRY(list_states());
  for (RecordedState& state : states_)
    state.damage = TRY(reader_.visit(state.member.manifest.root));
  return {};
}

Result<void> Survey::refresh() {
  reader_.forget_damage();
  for (RecordedState& state : states_) {
    if (state.damage) state.damage = TRY(reader_.visit(state.member.manifest.root));
  }
  return {};
}

Result<void> Survey::list_states() {
  checkpoints_ = TRY(unit_.catalog().checkpoints());
  std::multimap<std::string, catalog::Step> steps;
  for (catalog::Step& step : TRY(unit_.catalog().steps())) {
    if (step.after) steps.emplace(step.before, std::move(step));
  }
  for (const catalog::Checkpoint& checkpoint : checkpoints_) {
    for (auto [next, end] = steps.equal_range(checkpoint.id); next != end; ++next) {
      const catalog::Step& step = next->second;
      catalog::Member member{.resource_id = step.resource_id, .name = step.resource_id};
      if (const auto* before = checkpoint.member(step.resource_id)) member = *before;
      member.manifest = *step.after;
      states_.push_back({&checkpoint, std::move(member), step});
    }
    for (auto member = checkpoint.members.rbegin(); member != checkpoint.members.rend(); ++member) {
      states_.push_back({&checkpoint, *member});
    }
  }
  std::ranges::reverse(states_);
  return {};
}

Repair* Repairs::of(const catalog::Member& member) {
  const auto [found, is_new] = started_.try_emplace(member.handler);
  Started& started = found->second;
  if (!is_new) return started.repair.get();
  auto detached = survey_.unit().bind_detached(member);
  auto* repairable = detached ? detached->as<Repairable>() : nullptr;
  if (repairable == nullptr) return nullptr;
  started.handler = std::move(detached->handler);
  started.repair = repairable->begin_repair(
      [this](const Digest& id) { return survey_.reader().is_damaged(id); }, job_);
  return started.repair.get();
}

}  // namespace agents::workspace
