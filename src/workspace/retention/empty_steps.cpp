#include "workspace/retention/empty_steps.hpp"

#include <algorithm>
#include <map>
#include <ranges>

namespace agents::workspace {
namespace {

using catalog::Step;

// A resource's step in the chain that outside steps are worked out from.
struct Link {
  const Step* row = nullptr;
  Digest before;
  Link* previous = nullptr;
  std::vector<Link*> next;
  bool is_needed = false;
  bool is_bypassed = false;

  [[nodiscard]] bool left(const Digest& state) const {
    return row->after && row->after->state == state;
  }

  // Without it, an outside step on either side of it would be lost.
  [[nodiscard]] bool can_be_bypassed() const {
    if (is_needed || !left(before)) return false;
    if (previous != nullptr) return previous->left(before);
    return std::ranges::all_of(next, [&](const Link* each) { return left(each->before); });
  }

  void bypass() {
    is_bypassed = true;
    if (previous != nullptr) std::erase(previous->next, this);
    for (Link* each : next) {
      each->previous = previous;
      if (previous != nullptr) previous->next.push_back(each);
    }
  }
};

// By operation, and then by the resource's id.
using Chains = std::map<std::int64_t, std::map<std::string, Link>>;

Chains chains_of(const ProjectHistory& history, const std::vector<std::string>& of_calls) {
  std::map<std::string, const catalog::Checkpoint*> checkpoints;
  for (const catalog::Checkpoint& each : history.checkpoints) checkpoints[each.id] = &each;
  Chains chains;
  std::map<std::string, Link*> ended_last;
  std::map<std::string, Link*> open_last;
  for (const Step& step : std::views::reverse(history.steps)) {
    const catalog::Checkpoint* checkpoint = checkpoints[step.before];
    const auto* member = checkpoint != nullptr ? checkpoint->member(step.resource_id) : nullptr;
    if (member == nullptr) continue;
    Link& link = chains[step.operation][step.resource_id];
    link.row = &step;
    link.before = member->manifest.state;
    link.is_needed =
        history.shared.contains(step.before) || std::ranges::count(of_calls, step.before) > 0;
    if (const auto earlier = chains.find(step.previous);
        earlier != chains.end() && earlier->second.contains(step.resource_id)) {
      link.previous = &earlier->second[step.resource_id];
      link.previous->next.push_back(&link);
    }
    Link*& last = ended_last[step.resource_id];
    if (last == nullptr || step.ended > last->row->ended) last = &link;
    if (step.state != Step::State::kClosed) open_last[step.resource_id] = &link;
  }
  for (const auto& [resource, link] : ended_last) link->is_needed = true;
  for (const auto& [resource, link] : open_last) link->is_needed = true;
  return chains;
}

Result<void> save_links(const catalog::Catalog& catalog, const Chains& chains) {
  for (const auto& [operation, links] : chains) {
    for (const auto& [resource, link] : links) {
      if (link.is_bypassed || link.previous == nullptr) continue;
      const std::int64_t previous = link.previous->row->operation;
      if (previous != link.row->previous) TRY(catalog.set_previous(*link.row, previous));
    }
  }
  return {};
}

}  // namespace

Result<EmptySteps> bypass_empty_steps(const UnitOfWork& unit, const ProjectHistory& history) {
  const catalog::Catalog& catalog = unit.catalog();
  Chains chains = chains_of(history, TRY(catalog.checkpoints_of_calls()));
  const std::vector<catalog::Operation> operations = TRY(catalog.operations({}));
  EmptySteps empty;
  CheckpointIds still_useful;
  for (const catalog::Operation& operation : std::views::reverse(operations)) {
    auto links = std::views::values(chains[operation.number]);
    if (links.empty() || is_younger(operation.created_ms, kRecent) ||
        !std::ranges::all_of(links, &Link::can_be_bypassed)) {
      still_useful.insert(operation.before);
      continue;
    }
    empty.operations.push_back(operation.number);
    if (history.expendable.contains(operation.before)) empty.checkpoints.insert(operation.before);
    for (Link& link : links) {
      if (link.previous == nullptr) still_useful.insert(operation.before);
      link.bypass();
    }
  }
  for (const std::string& id : still_useful) empty.checkpoints.erase(id);
  TRY(catalog.transaction([&] { return save_links(catalog, chains); }));
  return empty;
}

}  // namespace agents::workspace
