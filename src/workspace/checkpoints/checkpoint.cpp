#include "workspace/checkpoints/checkpoint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/news.hpp"

namespace agents {
namespace {

using catalog::Checkpoint;
using catalog::Member;
using workspace::BoundResource;
using workspace::UnitOfWork;

// Fails with kReadOnly, kUnsupported or kAlreadyExists for a resource that is to be skipped.
Result<BoundResource> bind_member(UnitOfWork& unit, const workspace::ResourceRecord& record,
                                  const std::vector<BoundResource>& set) {
  if (record.read_only) return fail(ErrorCode::kReadOnly, {}, "it is read-only");
  BoundResource bound = TRY(unit.bind(record));
  if (bound.as<Checkpointable>() == nullptr) {
    return fail(ErrorCode::kUnsupported, {},
                "checkpoints are not supported for the type " + quote(record.type));
  }
  for (const BoundResource& other : set) {
    if (other.location.text.empty() || other.location.text != bound.location.text) continue;
    if (other.record.excludes != record.excludes) {
      return fail(ErrorCode::kConflict,
                  quote(other.record.name) + " has the same location but other excludes", {},
                  "checkpoint them one at a time");
    }
    return fail(ErrorCode::kAlreadyExists, {}, "it is captured as " + quote(other.record.name));
  }
  return bound;
}

// A new gap makes a new checkpoint, which is the record that it has been named.
bool stands_for(const Member& old, const Member& now) {
  const auto is_known = [&](const std::string& gap) {
    return std::ranges::count(old.manifest.not_covered, gap) > 0;
  };
  return old.resource_id == now.resource_id && old.location == now.location &&
         old.scope == now.scope && old.manifest.state == now.manifest.state &&
         std::ranges::all_of(now.manifest.not_covered, is_known);
}

// A checkpoint of more or fewer resources would roll back other things, so it does not count.
Result<std::optional<Checkpoint>> find_equal(const UnitOfWork& unit, const Checkpoint& present) {
  for (const Member& member : present.members) {
    for (const bool manual_only : {false, true}) {
      auto latest = TRY(unit.catalog().latest_checkpoint(member.resource_id, manual_only));
      if (latest && std::ranges::equal(latest->members, present.members, stands_for)) return latest;
    }
  }
  return std::nullopt;
}

// The record of an equal state may itself be what is damaged.
Result<bool> is_restorable(UnitOfWork& unit, const Checkpoint& checkpoint, const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  for (const Member& member : checkpoint.members) {
    if (TRY(workspace::leans_on_damage(store, member.manifest, context))) return false;
  }
  return unit.catalog().check(checkpoint).has_value();
}

CheckpointInfo info_of(const Checkpoint& checkpoint) {
  CheckpointInfo info{.id = checkpoint.id,
                      .created = std::chrono::system_clock::time_point(
                          std::chrono::milliseconds(checkpoint.created_ms)),
                      .automatic = checkpoint.automatic,
                      .message = checkpoint.message,
                      .stored_bytes = checkpoint.stored_bytes,
                      .origin = checkpoint.origin};
  for (const Member& member : checkpoint.members) {
    info.members.push_back({.resource = member.name,
                            .type = member.type,
                            .location = member.location,
                            .condition = member.manifest.condition,
                            .size = member.manifest.size,
                            .not_covered = member.manifest.not_covered});
  }
  return info;
}

// Local checkpoints stay in the order in which they were taken, whatever the clock did.
std::vector<CheckpointInfo> interleaved(std::vector<CheckpointInfo> local,
                                        std::vector<CheckpointInfo> pulled) {
  std::ranges::stable_sort(pulled, std::greater(), &CheckpointInfo::created);
  std::vector<CheckpointInfo> all;
  all.reserve(local.size() + pulled.size());
  auto next = pulled.begin();
  for (CheckpointInfo& own : local) {
    while (next != pulled.end() && next->created > own.created) all.push_back(std::move(*next++));
    all.push_back(std::move(own));
  }
  std::move(next, pulled.end(), std::back_inserter(all));
  return all;
}

// A pulled checkpoint is selected by its members' names.
Result<std::vector<CheckpointInfo>> log_of(const UnitOfWork& unit, std::string_view selector) {
  const Result<workspace::Records> records =
      selector.empty() ? workspace::Records() : workspace::select(unit, {std::string(selector)});
  std::vector<CheckpointInfo> local;
  std::vector<CheckpointInfo> pulled;
  for (const Checkpoint& checkpoint : TRY(unit.checkpoints())) {
    const bool is_pulled = !checkpoint.origin.empty();
    const auto is_selected = [&](const Member& member) {
      if (is_pulled) return workspace::is_selected_by(selector, member.name);
      return records &&
             std::ranges::count(*records, member.resource_id, &workspace::ResourceRecord::id) > 0;
    };
    if (selector.empty() || std::ranges::any_of(checkpoint.members, is_selected)) {
      (is_pulled ? pulled : local).push_back(info_of(checkpoint));
    }
  }
  if (!records && pulled.empty()) return Failure(records.error());
  return interleaved(std::move(local), std::move(pulled));
}

}  // namespace

namespace workspace {

Result<std::vector<BoundResource>> bind_members(UnitOfWork& unit, const Records& records,
                                                std::vector<std::string>& skipped) {
  std::vector<BoundResource> set;
  ErrorCode reason = ErrorCode::kUnsupported;
  for (const ResourceRecord* record : records) {
    auto bound = bind_member(unit, *record, set);
    if (bound) {
      set.push_back(std::move(*bound));
      continue;
    }
    reason = bound.error().code;
    if (reason != ErrorCode::kReadOnly && reason != ErrorCode::kUnsupported &&
        reason != ErrorCode::kAlreadyExists) {
      return Failure(retitled(bound.error(), "cannot checkpoint " + quote(record->name)));
    }
    skipped.push_back(fmt::format("skipped '{}': {}", record->name, bound.error().cause));
  }
  if (!set.empty()) return set;
  return fail(reason, "there is nothing to checkpoint", join(skipped, "; "),
              "select a resource that can be checkpointed and written");
}

Result<bool> record_unless_equal(UnitOfWork& unit, Checkpoint& checkpoint, const Context& context) {
  auto equal = checkpoint.automatic ? TRY(find_equal(unit, checkpoint)) : std::nullopt;
  if (equal && !TRY(is_restorable(unit, *equal, context))) equal.reset();
  if (!equal) return unit.catalog().add_checkpoint(checkpoint).map([] { return false; });
  checkpoint.id = equal->id;
  for (const Member& member : checkpoint.members) {
    TRY(unit.catalog().set_baseline(member.resource_id, member.manifest));
  }
  return true;
}

CheckpointResult result_of(const Checkpoint& checkpoint, std::vector<std::string> warnings) {
  CheckpointResult result{.checkpoint_id = checkpoint.id,
                          .stored_bytes = checkpoint.stored_bytes,
                          .warnings = std::move(warnings)};
  for (const Member& member : checkpoint.members) {
    result.resources.push_back(member.name);
    result.size += member.manifest.size;
    if (member.manifest.condition == Condition::kPresent) continue;
    result.warnings.push_back(
        fmt::format("{}: recorded as {}", member.name, to_string(member.manifest.condition)));
  }
  return result;
}

}  // namespace workspace

Result<CheckpointResult> Workspace::checkpoint(const std::vector<std::string>& selectors,
                                               const CheckpointOptions& options,
                                               const Context& context) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<CheckpointResult> {
    std::vector<std::string> warnings;
    const workspace::Records records = TRY(workspace::select(unit, selectors));
    const std::vector<BoundResource> set = TRY(bind_members(unit, records, warnings));
    TRY(unit.lock(records, context));
    Checkpoint checkpoint = TRY(workspace::capture_set(unit, set, options, context));
    std::vector<std::string> news = TRY(workspace::news_of(unit, set, checkpoint, context));
    const bool reused = TRY(record_unless_equal(unit, checkpoint, context));
    if (!reused) std::ranges::move(news, std::back_inserter(warnings));
    CheckpointResult result = workspace::result_of(checkpoint, std::move(warnings));
    result.reused = reused;
    return result;
  });
}

Result<std::vector<CheckpointInfo>> Workspace::log(std::string_view selector) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) { return log_of(unit, selector); });
}

}  // namespace agents
