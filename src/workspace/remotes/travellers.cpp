#include "workspace/remotes/travellers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "workspace/names.hpp"

namespace agents::workspace {
namespace {

// Twice the sequence, so that what a step has left fits in after the checkpoint before it.
catalog::Checkpoint as_record(catalog::Checkpoint checkpoint) {
  checkpoint.sequence *= 2;
  for (catalog::Member& member : checkpoint.members) {
    if (!checkpoint.origin.empty() && member.resource_id.starts_with(kPulledPrefix)) {
      member.resource_id.erase(0, kPulledPrefix.size());
    }
  }
  return checkpoint;
}

// Nothing unless the whole outcome is recorded.
std::optional<Traveller> outcome_of(const catalog::Operation& operation,
                                    const catalog::Checkpoint& before,
                                    const std::vector<catalog::Step>& parts) {
  catalog::Checkpoint after{.sequence = (before.sequence * 2) + 1,
                            .id = operation.after_id,
                            .created_ms = std::max(operation.created_ms, before.created_ms),
                            .automatic = true,
                            .message = "after step " + operation.id};
  if (!operation.command.empty()) after.message += ": " + operation.command;
  bool is_dull = true;
  for (const catalog::Member& member : before.members) {
    const auto part = std::ranges::find(parts, member.resource_id, &catalog::Step::resource_id);
    if (part == parts.end()) continue;
    if (!part->after) return std::nullopt;
    const bool is_call = part->kind == "command" || part->kind == "edit" || part->kind == "tool";
    is_dull = is_dull && is_call && part->after->state == member.manifest.state;
    after.members.push_back(member);
    after.members.back().manifest = *part->after;
  }
  if (after.members.empty()) return std::nullopt;
  return Traveller{std::move(after), is_dull};
}

}  // namespace

Result<std::vector<Traveller>> travellers(const UnitOfWork& unit) {
  // Three queries, however long the history is. A step that begins meanwhile is left out.
  const std::vector<catalog::Operation> operations = TRY(unit.catalog().operations({}));
  std::map<std::int64_t, std::vector<catalog::Step>> parts;
  for (catalog::Step& step : TRY(unit.catalog().steps())) {
    parts[step.operation].push_back(std::move(step));
  }
  const std::vector<catalog::Checkpoint> checkpoints = TRY(unit.catalog().checkpoints());

  std::vector<Traveller> found;
  std::map<std::string_view, const catalog::Checkpoint*> by_id;
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    found.push_back({as_record(checkpoint)});
    by_id[checkpoint.id] = &checkpoint;
  }
  for (const catalog::Operation& operation : operations) {
    const auto before = by_id.find(operation.before);
    if (before == by_id.end()) continue;
    auto outcome = outcome_of(operation, *before->second, parts[operation.number]);
    if (outcome) found.push_back(std::move(*outcome));
  }
  std::ranges::stable_sort(found, std::greater(), [](const Traveller& each) {
    return std::tie(each.checkpoint.created_ms, each.checkpoint.sequence);
  });
  return found;
}

bool is_selected(const catalog::Checkpoint& checkpoint, std::string_view selector) {
  const std::string name = full_name(selector);
  const std::string space = fmt::format("{}{}", selector, selector.ends_with('/') ? "" : "/");
  return selector.empty() ||
         std::ranges::any_of(checkpoint.members, [&](const catalog::Member& member) {
           return member.name == name || member.name.starts_with(space);
         });
}

}  // namespace agents::workspace
