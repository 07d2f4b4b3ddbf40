#include "workspace/repair/naming.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace agents::workspace {

Result<std::vector<VerifyResult::Damage>> name_damage(Survey& survey, const Context& context) {
  std::vector<const RecordedState*> damaged;
  for (const RecordedState& state : survey.states()) {
    if (state.damage) damaged.push_back(&state);
  }
  std::ranges::stable_sort(damaged, {}, [](const RecordedState* state) {
    return std::pair(state->step.has_value(), -state->checkpoint->sequence);
  });

  Repairs repairs(survey, survey.store(), context);
  std::map<Digest, std::vector<std::string>> parts_by_root;
  std::set<std::tuple<std::string, std::string, std::vector<std::string>>> named;
  std::vector<VerifyResult::Damage> found;
  for (const RecordedState* state : damaged) {
    const catalog::Member& member = state->member;
    const auto [known, is_new] = parts_by_root.try_emplace(member.manifest.root);
    std::vector<std::string>& parts = known->second;
    if (Repair* repair = is_new ? repairs.of(member) : nullptr) {
      // Whatever keeps it from looking inside, the state is damaged all the same.
      parts = repair->damaged_parts(member.manifest).value_or(parts);
      TRY(context.check());
    }
    if (!named.emplace(state->checkpoint->id, member.name, parts).second) continue;
    std::string problem = state->damage->message + ": " + state->damage->cause;
    if (state->step)
      problem = fmt::format("the state after its {}: {}", state->step->kind, problem);
    found.push_back({state->checkpoint->id, member.name, std::move(problem), parts});
  }
  return found;
}

}  // namespace agents::workspace
