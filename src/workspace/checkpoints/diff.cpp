#include "workspace/checkpoints/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "store/scratch_store.hpp"
#include "workspace/checkpoints/capture.hpp"

namespace agents {
namespace workspace {
namespace {

using catalog::Checkpoint;
using catalog::Member;

class Differ {
 public:
  Differ(UnitOfWork& unit, const CompareOptions& options, const Context& context)
      : unit_(unit), options_(options), context_(context) {}

  Result<ChangeSet> run(std::string_view from, std::string_view to) {
    store_ = TRY(unit_.store(context_));
    TRY(to.empty() ? from_word(from) : between(from, to));
    for (std::size_t i = 0; i < compared_.size(); ++i) {
      std::ranges::move(describe_spared(unit_, compared_[i], scopes_[i], compared_),
                        std::back_inserter(changes_.notes));
    }
    if (!changes_.resources.empty()) return std::move(changes_);
    return fail(ErrorCode::kNotFound, "there is nothing to compare", join(changes_.notes, "; "),
                see(Action::kLog));
  }

 private:
  Result<void> from_word(std::string_view word) {
    const auto checkpoint = find_checkpoint(unit_, word);
    const auto records = select(unit_, {std::string(word)});
    if (checkpoint && records) {
      return fail(ErrorCode::kAmbiguous, quote(word) + " names both a checkpoint and resources", {},
                  fmt::format("give more of the id {}, or a full name such as {}", checkpoint->id,
                              records->front()->name));
    }
    if (records) return from_latest_manual(*records);
    if (!checkpoint) {
      Error error = checkpoint.error();
      if (error.code == ErrorCode::kNotFound) {
        error.message = "there is no checkpoint, resource or namespace " + quote_masked(word);
        if (advises(records.error(), Action::kRespell)) advise(error, advice_of(records.error()));
      }
      return Failure(std::move(error));
    }
    changes_.from = checkpoint->id;
    for (const Member& member :
         TRY(select_members(unit_, *checkpoint, options_.resources, false))) {
      TRY(add_to_present(member));
    }
    return {};
  }

  // Each resource goes against its own, so a later checkpoint of one hides nothing in the others.
  Result<void> from_latest_manual(Records records) {
    if (!options_.resources.empty()) {
      const Records wanted = TRY(select(unit_, options_.resources));
      std::erase_if(records,
                    [&](auto* each) { return std::ranges::find(wanted, each) == wanted.end(); });
    }
    std::vector<std::pair<Checkpoint, const ResourceRecord*>> bases;
    std::int64_t newest = 0;
    for (const ResourceRecord* record : records) {
      auto latest = TRY(unit_.catalog().latest_checkpoint(record->id, true));
      if (!latest) {
        changes_.notes.push_back(quote(record->name) + " has no manual checkpoint");
        continue;
      }
      if (latest->sequence > newest) changes_.from = latest->id;
      newest = std::max(newest, latest->sequence);
      bases.emplace_back(std::move(*latest), record);
    }
    for (const auto& [base, record] : bases) {
      if (base.id != changes_.from) {
        changes_.notes.push_back(
            fmt::format("'{}' is compared with checkpoint {}", record->name, base.id));
      }
      TRY(add_to_present(*base.member(record->id)));
    }
    return {};
  }

  Result<void> add_to_present(const Member& member) {
    const ResourceRecord* record = resource_with_id(unit_, member.resource_id);
    if (record == nullptr) {
      changes_.notes.push_back("the resource " + quote(member.name) +
                               " of this checkpoint was removed");
      return {};
    }
    const BoundResource resource = TRY(unit_.bind(*record));
    if (resource.location.text != member.location) {
      changes_.notes.push_back(fmt::format("'{}' was at '{}' and now points to '{}'", member.name,
                                           member.location, resource.location.text));
    }
    compared_.push_back(member);
    const Scope& scope = scopes_.emplace_back(merged(member.scope, scope_within(unit_, resource)));
    changes_.resources.push_back(
        TRY(diff_with_present(unit_, resource, member, scope, options_.limits, context_)));
    return {};
  }

  Result<void> between(std::string_view from, std::string_view to) {
    const Checkpoint before = TRY(find_checkpoint(unit_, from));
    const Checkpoint after = TRY(find_checkpoint(unit_, to));
    changes_.from = before.id;
    changes_.to = after.id;
    for (const Member& member : TRY(select_members(unit_, before, options_.resources, true))) {
      const Member* later = after.member(member.resource_id);
      if (later == nullptr) {
        changes_.notes.push_back(fmt::format("'{}' is only in {}", member.name, before.id));
        continue;
      }
      Scope scope = merged(member.scope, later->scope);
      if (unit_.is_restricted()) {
        scope = merged(std::move(scope), guarded_below(unit_, member.location));
      }
      changes_.resources.push_back(
          TRY(compare(TRY(unit_.bind_detached(member)), member.manifest, later->manifest,
                      options_.limits, {*store_, scope, context_})));
    }
    for (const Member& member : after.members) {
      if (!options_.resources.empty() || before.member(member.resource_id) != nullptr) continue;
      changes_.notes.push_back(fmt::format("'{}' is only in {}", member.name, after.id));
    }
    return {};
  }

  UnitOfWork& unit_;
  const CompareOptions& options_;
  const Context& context_;
  store::Store* store_ = nullptr;
  ChangeSet changes_;
  std::vector<Member> compared_;  // With the present, and in which scopes.
  std::vector<Scope> scopes_;
};

}  // namespace

Result<ResourceChanges> compare(const BoundResource& resource, const Manifest& before,
                                const Manifest& after, const DiffLimits& limits, const Job& job) {
  job.context.begin("Comparing " + resource.record.name, 0);
  auto* checkpoints = TRY(resource.require<Checkpointable>("checkpoints"));
  ResourceChanges changes = TRY(retitled(checkpoints->compare(before, after, limits, job),
                                         "cannot compare " + quote(resource.record.name)));
  changes.resource = resource.record.name;
  return changes;
}

Result<bool> is_same_state(const BoundResource& resource, const Manifest& before,
                           const Manifest& after, const Job& job) {
  if (before.state == after.state) return true;
  auto* checkpoints = TRY(resource.require<Checkpointable>("checkpoints"));
  return retitled(checkpoints->equivalent(before, after, job),
                  "cannot compare " + quote(resource.record.name));
}

Result<ResourceChanges> diff_with_present(UnitOfWork& unit, const BoundResource& resource,
                                          const Member& member, const Scope& scope,
                                          const DiffLimits& limits, const Context& context) {
  store::ScratchStore scratch(unit.home().scratch(), TRY(unit.store(context)));
  const Job job{scratch, scope, context};
  const Manifest present = TRY(
      retitled(capture_state(unit, resource, job), "cannot read " + quote(resource.record.name)));
  return compare(resource, member.manifest, present, limits, job);
}

}  // namespace workspace

Result<ChangeSet> Workspace::diff(std::string_view from, std::string_view to,
                                  const CompareOptions& options, const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::Differ(unit, options, context).run(from, to);
  });
}

}  // namespace agents
