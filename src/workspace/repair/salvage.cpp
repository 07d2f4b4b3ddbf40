#include "workspace/repair/salvage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace agents::workspace {
namespace {

using History = std::vector<RecordedState*>;  // Of one resource, oldest first.

struct Pairing {
  RecordedState* state = nullptr;
  Manifest donor;
};
using Pairings = std::vector<Pairing>;

// What a capture has left out is no part of its state digest, but a rollback spares it.
bool can_stand_for(const Manifest& substitute, const Manifest& manifest) {
  return substitute.state == manifest.state && substitute.format == manifest.format &&
         substitute.condition == manifest.condition &&
         substitute.not_covered == manifest.not_covered;
}

// Each damaged state with the last intact one that comes before it in this order.
Pairings with_neighbours(const History& history) {
  Pairings pairings;
  const RecordedState* intact = nullptr;
  for (RecordedState* state : history) {
    if (!state->damage) {
      intact = state;
    } else if (intact != nullptr) {
      pairings.push_back({state, intact->member.manifest});
    }
  }
  return pairings;
}

class Salvage {
 public:
  Salvage(Survey& survey, store::ScratchStore& scratch, const Context& context)
      : survey_(survey), scratch_(scratch), context_(context) {}

  Result<void> run(const History& history, const std::vector<Manifest>& present) {
    TRY(take_parts(with_neighbours(history)));
    TRY(take_parts(with_neighbours({history.rbegin(), history.rend()})));
    for (const Manifest& donor : present) {
      Pairings pairings;
      for (RecordedState* state : history) {
        if (state->damage) pairings.push_back({state, donor});
      }
      TRY(take_parts(pairings));
    }
    return take_wholes(history, present);
  }

  [[nodiscard]] std::uint64_t chunks() const { return chunks_; }
  [[nodiscard]] std::size_t states() const { return replaced_.size(); }

 private:
  Result<void> take_parts(const Pairings& pairings) {
    if (pairings.empty()) return {};
    Pairings replacements;
    Repairs repairs(survey_, scratch_, context_);
    for (const auto& [state, donor] : pairings) {
      const Manifest& manifest = state->member.manifest;
      Repair* repair = repairs.of(state->member);
      if (repair == nullptr) continue;
      Manifest salvaged = repair->salvage(manifest, donor).value_or(manifest);
      TRY(context_.check());
      salvaged.not_covered = donor.not_covered;
      if (salvaged.root == manifest.root || !can_stand_for(salvaged, manifest)) continue;
      replacements.push_back({state, std::move(salvaged)});
    }
    chunks_ += TRY(copy_from_scratch(survey_, scratch_));
    return replace(replacements);
  }

  // A root that holds the time of its capture is never made a second time.
  Result<void> take_wholes(const History& history, const std::vector<Manifest>& present) {
    std::multimap<Digest, const Manifest*> intact;
    for (const RecordedState* state : history) {
      if (!state->damage) intact.emplace(state->member.manifest.state, &state->member.manifest);
    }
    for (const Manifest& each : present) intact.emplace(each.state, &each);
    Pairings replacements;
    for (RecordedState* state : history) {
      if (!state->damage) continue;
      const Manifest& manifest = state->member.manifest;
      const auto [first, end] = intact.equal_range(manifest.state);
      const auto twin = std::find_if(
          first, end, [&](const auto& each) { return can_stand_for(*each.second, manifest); });
      if (twin != end) replacements.push_back({state, *twin->second});
    }
    return replace(replacements);
  }

  Result<void> replace(Pairings& replacements) {
    std::erase_if(replacements, [](const Pairing& each) { return !each.state->damage; });
    if (replacements.empty()) return {};
    for (const Pairing& each : replacements) TRY(keep(each.donor.root));
    TRY(survey_.store().commit());
    const catalog::Catalog& catalog = survey_.unit().catalog();
    TRY(catalog.transaction([&]() -> Result<void> {
      for (const auto& [state, manifest] : replacements) {
        state->member.manifest = manifest;
        if (state->step) state->step->after = manifest;
        TRY(state->step ? catalog.save_step(*state->step)
                        : catalog.replace_manifest(*state->checkpoint, state->member));
        replaced_.insert(state);
      }
      return {};
    }));
    TRY(survey_.refresh());
    chunks_ += TRY(copy_from_scratch(survey_, scratch_));
    return {};
  }

  // Moves what only the scratch store has of a state into the durable one.
  Result<void> keep(const Digest& root) {
    const auto is_known = [&](const Digest& id) { return survey_.reader().reached().contains(id); };
    for (std::vector<Digest> pending = {root}; !pending.empty();) {
      TRY(context_.check());
      const Digest id = pending.back();
      pending.pop_back();
      if (is_known(id) || !kept_.insert(id).second) continue;
      const Node node = TRY(scratch_.get_node(id));
      TRY(survey_.store().put_node(node));
      for (const Digest& chunk : node.chunks) {
        if (!is_known(chunk)) TRY(survey_.store().put(TRY(scratch_.get(chunk))));
      }
      pending.insert(pending.end(), node.nodes.begin(), node.nodes.end());
    }
    return {};
  }

  Survey& survey_;
  store::ScratchStore& scratch_;
  const Context& context_;
  store::DigestSet kept_;
  std::uint64_t chunks_ = 0;
  std::set<const RecordedState*> replaced_;
};

}  // namespace

Result<void> salvage(Survey& survey, store::ScratchStore& scratch, const LiveStates& live,
                     VerifyResult& result, const Context& context) {
  std::map<std::string, History> histories;
  for (RecordedState& state : survey.states()) {
    histories[state.member.resource_id].push_back(&state);
  }
  for (const auto& [id, history] : histories) {
    std::vector<Manifest> present;
    for (auto [next, end] = live.equal_range(id); next != end; ++next) {
      present.push_back(next->second);
    }
    Salvage work(survey, scratch, context);
    TRY(work.run(history, present));
    const std::string name = quote(history.back()->member.name);
    if (work.chunks() > 0) {
      result.repairs.push_back(fmt::format("made {} again from other states of {}",
                                           count_of(work.chunks(), "chunk"), name));
    }
    if (work.states() > 0) {
      result.repairs.push_back(
          fmt::format("took what {} of {} had lost from states with the same content",
                      count_of(work.states(), "state"), name));
    }
  }
  return {};
}

}  // namespace agents::workspace
