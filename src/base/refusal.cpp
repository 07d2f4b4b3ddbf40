#include "base/refusal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

bool is_double_insert(const Conflict& conflict) {
  return conflict.kind == Conflict::Kind::kRow && !conflict.key.empty() && !conflict.base &&
         conflict.ours && conflict.theirs;
}

Advice way_past(const Conflicts& conflicts, std::string_view kind) {
  const std::vector<Conflict>& listed = conflicts.listed;
  // To skip or overwrite would leave what refers to one row referring to the other.
  if (kind == "commit" && std::ranges::any_of(listed, is_double_insert)) {
    return "the sandbox and the original have each inserted a row under the same key, as happens "
           "when both draw the next id: give the sandbox's row, and what refers to it, an unused "
           "id there, and commit again";
  }
  Advice advice;
  const auto later =
      std::ranges::find_if(listed, [](const auto& each) { return !each.step.empty(); });
  if (later != listed.end()) {
    advice = next_step(Action::kRevert, "to take back the later step first, run", later->step);
  }
  if (const auto firm = std::ranges::find(listed, false, &Conflict::settleable);
      firm != listed.end()) {
    return advice + (firm->kind == Conflict::Kind::kConstraint
                         ? "change or remove the rows that the constraint is about, and try again"
                         : "change or remove what is in the way, and try again");
  }
  return advice + next_step(Action::kSettleConflicts,
                            "to leave what conflicts as it is, add --on-conflict skip; to replace "
                            "it, --on-conflict overwrite");
}

}  // namespace

Failure refusal_for(Conflicts conflicts, std::string_view kind) {
  const auto firm = std::ranges::find(conflicts.listed, false, &Conflict::settleable);
  const Conflict& first = firm == conflicts.listed.end() ? conflicts.listed.front() : *firm;
  const std::string place =
      first.object.empty() ? quote(first.resource)
                           : fmt::format("{} in {}", quote(first.object), quote(first.resource));
  Failure refusal = fail(ErrorCode::kConflict,
                         fmt::format("the {} has {}", kind, count_of(conflicts.count, "conflict")),
                         fmt::format("{}: {}{}", place, first.reason,
                                     first.step.empty() ? "" : " (step " + first.step + ")"),
                         way_past(conflicts, kind));
  refusal.value().conflicts = std::make_shared<const Conflicts>(std::move(conflicts));
  return refusal;
}

}  // namespace agents
