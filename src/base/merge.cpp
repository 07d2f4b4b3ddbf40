#include "agents/merge.hpp"

#include <algorithm>

#include "base/patterns.hpp"

namespace agents {
namespace {

void record_conflict(Conflict conflict, Conflicts& conflicts) {
  ++conflicts.count;
  if (conflicts.listed.size() < Conflicts::kMaxListed) {
    conflicts.listed.push_back(std::move(conflict));
  } else if (!conflict.settleable) {
    conflicts.listed.back() = std::move(conflict);  // It may be the only one that blocks.
  }
}

}  // namespace

bool Merge::settle(Conflict conflict) {
  record_conflict(std::move(conflict), conflicts);
  if (on_conflict == OnConflict::kStop) conflicts.blocking = true;
  return on_conflict == OnConflict::kOverwrite;
}

void Merge::refuse(Conflict conflict) {
  if (on_conflict == OnConflict::kOverwrite) {
    block(std::move(conflict));
  } else {
    settle(std::move(conflict));
  }
}

void Merge::block(Conflict conflict) {
  conflict.settleable = false;
  record_conflict(std::move(conflict), conflicts);
  conflicts.blocking = true;
}

bool Merge::takes_table(const std::vector<std::string>& names) {
  const auto names_it = [&](const std::string& pattern) {
    return std::ranges::any_of(names,
                               [&](const auto& name) { return glob_matches(pattern, name); });
  };
  if (selection.empty()) return std::ranges::none_of(volatiles, names_it);
  bool is_chosen = false;
  for (const std::string& pattern : selection.tables) {
    if (!names_it(pattern)) continue;
    found.insert(pattern);
    // A volatile table takes part only if it is asked for by its own name.
    is_chosen = is_chosen || std::ranges::count(names, pattern) > 0 ||
                std::ranges::none_of(volatiles, names_it);
  }
  return is_chosen;
}

std::optional<Manifest> Merge::decide_whole(const Patch& patch, const Manifest& ours) {
  const Manifest& base = patch.base ? *patch.base : ours;
  const Manifest& theirs = patch.theirs;
  const auto is_present = [](const Manifest& state) {
    return state.condition == Condition::kPresent;
  };
  const bool has_parts = is_present(base) && is_present(ours) && is_present(theirs);
  if (has_parts && !selection.empty()) return std::nullopt;
  if (theirs.state == base.state) return ours;
  if (has_parts) {
    if (ours.state == base.state && volatiles.empty()) return theirs;
    return resumes && ours.state == theirs.state ? std::optional(ours) : std::nullopt;
  }
  if (ours.state == theirs.state) return ours;
  Conflict conflict{.kind = Conflict::Kind::kResource,
                    .base = std::string(to_string(base.condition)),
                    .ours = std::string(to_string(ours.condition)),
                    .theirs = std::string(to_string(theirs.condition))};
  if (!selection.empty()) {
    conflict.reason = "it can only return or go as a whole";
    block(std::move(conflict));
    return ours;
  }
  if (ours.state == base.state || (resumes && !is_present(ours))) return theirs;
  conflict.reason = is_present(ours) ? "it has changed since"
                                     : "it is " + std::string(to_string(ours.condition)) + " now";
  return settle(std::move(conflict)) ? theirs : ours;
}

std::string_view to_string(Conflict::Kind kind) {
  switch (kind) {
    case Conflict::Kind::kRow: return "row";
    case Conflict::Kind::kSchema: return "schema";
    case Conflict::Kind::kConstraint: return "constraint";
    case Conflict::Kind::kFile: return "file";
    case Conflict::Kind::kResource: return "resource";
  }
  return {};
}

std::string_view to_string(OnConflict choice) {
  switch (choice) {
    case OnConflict::kStop: return "stop";
    case OnConflict::kSkip: return "skip";
    case OnConflict::kOverwrite: return "overwrite";
  }
  return {};
}

}  // namespace agents
