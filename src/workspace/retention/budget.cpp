#include "workspace/retention/budget.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "workspace/retention/marking.hpp"

namespace agents::workspace {
namespace {

// Adds up what checkpoints occupy, each with the states that its steps have left.
class Scale {
 public:
  Scale(const ProjectHistory& history, store::Store& store, const Context& context)
      : store_(store), context_(context) {
    for (const catalog::Checkpoint& checkpoint : history.checkpoints) {
      for (const catalog::Member& member : checkpoint.members) {
        roots_[checkpoint.id].push_back(member.manifest.root);
      }
    }
    for (const catalog::Step& step : history.steps) {
      if (step.after) roots_[step.before].push_back(step.after->root);
    }
  }

  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Adds nothing, and says so, if the sum would exceed the limit.
  Result<bool> add(const std::string& checkpoint_id, std::uint64_t limit = UINT64_MAX) {
    Addition addition;
    for (std::vector<Digest> pending = roots_[checkpoint_id]; !pending.empty();) {
      const Digest id = pending.back();
      pending.pop_back();
      if (nodes_.contains(id) || !addition.nodes.insert(id).second) continue;
      TRY(context_.check());
      auto node = store_.get_node(id);
      if (!node && node.error().code == ErrorCode::kDamaged) {
        return damaged_checkpoint(checkpoint_id, node.error());
      }
      Node links = TRY(std::move(node));
      links.chunks.push_back(id);
      TRY(count(links.chunks, addition));
      if (addition.bytes > 0 && bytes_ + addition.bytes > limit) return false;
      pending.insert(pending.end(), links.nodes.begin(), links.nodes.end());
    }
    nodes_.merge(addition.nodes);
    chunks_.merge(addition.chunks);
    bytes_ += addition.bytes;
    return true;
  }

 private:
  struct Addition {
    store::DigestSet nodes;
    store::DigestSet chunks;
    std::uint64_t bytes = 0;
  };

  Result<void> count(const std::vector<Digest>& ids, Addition& addition) const {
    for (const Digest& id : ids) {
      if (chunks_.contains(id) || !addition.chunks.insert(id).second) continue;
      addition.bytes += TRY(store_.stored_size(id));
    }
    return {};
  }

  store::Store& store_;
  const Context& context_;
  std::map<std::string, std::vector<Digest>> roots_;
  store::DigestSet nodes_;
  store::DigestSet chunks_;
  std::uint64_t bytes_ = 0;
};

Result<void> add_all(const ProjectHistory& history, bool expendable, Scale& scale) {
  for (const catalog::Checkpoint& checkpoint : history.checkpoints) {
    if (history.expendable.contains(checkpoint.id) == expendable) TRY(scale.add(checkpoint.id));
  }
  return {};
}

// The next to go is always the one that leaves the smallest gap for its age.
std::vector<std::string> in_order_of_going(const ProjectHistory& history) {
  struct Candidate {
    const catalog::Checkpoint* checkpoint = nullptr;
    double gap = 0;
  };
  using Age = std::pair<std::int64_t, std::int64_t>;  // In milliseconds, and to break a tie.
  const std::int64_t now = catalog::now_ms();
  std::map<Age, Candidate> by_age;
  for (const catalog::Checkpoint& checkpoint : history.checkpoints) {
    if (!history.expendable.contains(checkpoint.id)) continue;
    const std::int64_t age = std::max<std::int64_t>(now - checkpoint.created_ms, 1);
    by_age[{age, -checkpoint.sequence}].checkpoint = &checkpoint;
  }
  std::set<std::pair<double, Age>> by_gap;
  const auto rate = [&](auto place) {
    const auto age_at = [](auto each) { return static_cast<double>(each->first.first); };
    const double younger = place == by_age.begin() ? 0 : age_at(std::prev(place));
    const double older = age_at(std::next(place) == by_age.end() ? place : std::next(place));
    by_gap.erase({place->second.gap, place->first});
    place->second.gap = (older - younger) / older;
    by_gap.emplace(place->second.gap, place->first);
  };
  for (auto place = by_age.begin(); place != by_age.end(); ++place) rate(place);
  std::vector<std::string> order;
  while (!by_gap.empty()) {
    const auto going = by_age.find(by_gap.extract(by_gap.begin()).value().second);
    order.push_back(going->second.checkpoint->id);
    const auto older = by_age.erase(going);
    if (older != by_age.end()) rate(older);
    if (older != by_age.begin()) rate(std::prev(older));
  }
  return order;
}

}  // namespace

Result<Occupancy> occupancy_of(const ProjectHistory& history, store::Store& store,
                               const Context& context) {
  context.begin("Measuring the checkpoints", 0);
  Scale scale(history, store, context);
  TRY(add_all(history, false, scale));
  const std::uint64_t kept = scale.bytes();
  TRY(add_all(history, true, scale));
  return Occupancy{.all = scale.bytes(), .kept = kept};
}

Result<Thinning> plan_thinning(const ProjectHistory& history, std::uint64_t max_size,
                               store::Store& store, const Context& context) {
  const Occupancy now = TRY(occupancy_of(history, store, context));
  Thinning plan{.bytes_left = now.all};
  if (now.all <= max_size || now.all == now.kept) return plan;

  const std::uint64_t spare = max_size - std::min(now.kept, max_size);
  const std::uint64_t goal = max_size - std::min(max_size / 10, spare / 2);
  Scale scale(history, store, context);
  TRY(add_all(history, false, scale));
  const std::vector<std::string> order = in_order_of_going(history);
  for (const std::string& id : std::views::reverse(order)) {
    if (!TRY(scale.add(id, goal))) plan.expired.insert(id);
  }
  plan.bytes_left = scale.bytes();
  return plan;
}

}  // namespace agents::workspace
