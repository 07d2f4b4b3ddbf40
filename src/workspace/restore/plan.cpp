#include "workspace/restore/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/pulled/members.hpp"

namespace agents::workspace {
namespace {

using catalog::Member;
using Pairs = std::vector<std::pair<BoundResource, Member>>;

Advice how_to_allow_changes(const ResourceRecord& record) {
  return on_command_line(
      fmt::format("allow changes with: agents resource add {} {} --update --writable", record.type,
                  record.name));
}

Result<BoundResource> bind_destination(UnitOfWork& unit, const ResourceRecord& record,
                                       const Member& member, const RollbackOptions& options) {
  BoundResource resource = TRY(unit.bind_wherever(record));
  TRY(resource.require<Checkpointable>("rollbacks"));
  if (resource.handler_type != member.handler) {
    return fail(ErrorCode::kConflict,
                fmt::format("it was a '{}' and is now a '{}'", member.type, record.type), {},
                "restore into a resource of the old type");
  }
  if (resource.location.text != member.location && !options.to_new_location) {
    return fail(
        ErrorCode::kConflict,
        fmt::format("it was at '{}' and now points to '{}'", member.location,
                    resource.location.text),
        {},
        on_command_line("to overwrite what is there, use agents rollback with --to-new-location"));
  }
  TRY(check_agreed(resource, options.allow_remote || options.dry_run));
  return resource;
}

Result<Pairs> own_pairs(UnitOfWork& unit, const catalog::Checkpoint& checkpoint,
                        const RollbackOptions& options, std::vector<std::string>& warnings) {
  TRY(check_is_local(unit, checkpoint, "rollback"));
  Pairs pairs;
  Error nothing{.code = ErrorCode::kNotFound, .message = "there is nothing to roll back"};
  for (Member& member :
       TRY(select_members(unit, checkpoint, options.resources, options.to_new_location))) {
    const ResourceRecord* record = resource_with_id(unit, member.resource_id);
    if (record == nullptr && options.to_new_location) record = resource_named(unit, member.name);
    if (record == nullptr) {
      warnings.push_back(
          fmt::format("skipped '{}': the resource of this checkpoint was removed", member.name));
      advise(nothing,
             on_command_line("to restore into a new resource of that name, add --to-new-location"));
    } else if (record->read_only) {
      warnings.push_back(fmt::format("skipped '{}': it is read-only", member.name));
      nothing.code = ErrorCode::kReadOnly;
      advise(nothing, how_to_allow_changes(*record));
    } else {
      BoundResource resource = TRY(retitled(bind_destination(unit, *record, member, options),
                                            "cannot roll back " + quote(member.name)));
      pairs.emplace_back(std::move(resource), std::move(member));
    }
  }
  if (pairs.empty()) {
    nothing.cause = join(warnings, "; ");
    return Failure(std::move(nothing));
  }
  return pairs;
}

Result<Pairs> named_pairs(UnitOfWork& unit, const catalog::Checkpoint& checkpoint,
                          const RollbackOptions& options) {
  if (!options.resources.empty()) {
    return fail(ErrorCode::kUsage, "--into names the members, so --resource does not go with it");
  }
  Pairs pairs;
  for (auto& [member, record] : TRY(destinations_of(unit, checkpoint, options.into))) {
    const std::string headline = "cannot restore into " + quote(record->name);
    if (record->read_only) {
      return fail(ErrorCode::kReadOnly, headline, "it is read-only", how_to_allow_changes(*record));
    }
    BoundResource resource = TRY(retitled(unit.bind(*record), headline));
    TRY(retitled(resource.require<Checkpointable>("rollbacks"), headline));
    TRY(retitled(check_agreed(resource, options.allow_remote || options.dry_run), headline));
    for (const auto& other : pairs) {
      if (other.first.location.text != resource.location.text) continue;
      return fail(ErrorCode::kUsage, headline,
                  "it is where " + quote(other.first.record.name) + " is");
    }
    pairs.emplace_back(std::move(resource), std::move(member));
  }
  return pairs;
}

}  // namespace

Result<void> check_agreed(const BoundResource& resource, bool allow_remote) {
  if (!resource.location.remote || allow_remote) return {};
  return fail(ErrorCode::kConfirmationRequired,
              quote(resource.location.text) + " is on another machine", {},
              next_step(Action::kAgreeToRemote, "to go ahead, add --yes"));
}

Result<RestorePlan> plan_restore(UnitOfWork& unit, const catalog::Checkpoint& checkpoint,
                                 const RollbackOptions& options) {
  RestorePlan plan{.checkpoint_id = checkpoint.id};
  plan.is_transfer = !options.into.empty();
  Pairs pairs = TRY(plan.is_transfer ? named_pairs(unit, checkpoint, options)
                                     : own_pairs(unit, checkpoint, options, plan.warnings));
  std::ranges::sort(pairs, {}, [](const auto& pair) {
    return std::tie(pair.first.location.path, pair.second.name);
  });
  std::vector<Member> placed;
  for (auto& [resource, member] : pairs) {
    placed.push_back(plan.is_transfer ? member_of(resource, member.scope, {}) : member);
    plan.resources.push_back(std::move(resource));
    plan.targets.push_back(std::move(member));
  }
  for (std::size_t i = 0; i < plan.resources.size(); ++i) {
    Scope now = scope_within(unit, plan.resources[i], plan.resources);
    now.keep_git = options.keep_git;
    now.exact_git = options.exact_git;
    now.skip_damaged = options.skip_damaged;
    now.skip_unrestorable = options.skip_unrestorable;
    plan.scopes.push_back(merged(std::move(now), plan.targets[i].scope));
    std::ranges::move(describe_spared(unit, placed[i], plan.scopes[i], placed),
                      std::back_inserter(plan.warnings));
  }
  return plan;
}

void add_merges(RestorePlan& plan, const Merge& model,
                const std::function<std::vector<Patch>(const Member& target)>& patches) {
  for (std::size_t i = 0; i < plan.resources.size(); ++i) {
    Merge& merge = plan.merges.emplace_back(model);
    merge.patches = patches(plan.targets[i]);
    // A rollback takes what it is asked for, and so does the end of an interrupted merge.
    if (merge.patches.front().base && !merge.resumes)
      merge.volatiles = plan.resources[i].record.volatiles;
  }
}

Result<void> lock_for(UnitOfWork& unit, const RestorePlan& plan, const Context& context) {
  Records records;
  for (const BoundResource& resource : plan.resources) records.push_back(&resource.record);
  TRY(unit.lock(records, context));
  return unit.store(context).map([](store::Store* /*store*/) {});
}

}  // namespace agents::workspace
