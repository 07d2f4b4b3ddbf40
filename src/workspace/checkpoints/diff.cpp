#include "workspace/checkpoints/diff.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/adoption.hpp"
#include "store/scratch_store.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/narrowing.hpp"
#include "workspace/hiding/patterns.hpp"
#include "workspace/pulled/adoption.hpp"
#include "workspace/pulled/members.hpp"

namespace agents {
namespace workspace {
namespace {

using catalog::Checkpoint;
using catalog::Member;

// Two states of one resource.
struct StatePair {
  BoundResource resource;
  Member before;
  Manifest after;
  Scope scope;
};

// Finds the states that a diff is about. The present ones are captured, and not kept.
class Differ {
 public:
  Differ(UnitOfWork& unit, const CompareOptions& options, const Context& context)
      : unit_(unit), options_(options), context_(context) {}

  Result<ChangeSet> changes(std::string_view from, std::string_view to) {
    TRY(find_pairs(from, to));
    bool has_others = false;
    for (const StatePair& pair : pairs_) {
      ResourceChanges& changes = changes_.resources.emplace_back(TRY(
          compare(pair.resource, pair.before.manifest, pair.after, options_.limits, job(pair))));
      has_others = has_others || !changes.empty();
      Narrowing(unit_, pair.before, options_.selection, options_.without_volatile).apply(changes);
    }
    if (has_others && changes_.empty() && !options_.selection.empty()) {
      changes_.notes.emplace_back("there are changes, but none in the chosen tables or paths");
    }
    return std::move(changes_);
  }

  Result<void> write_sql(std::string_view from, std::string_view to, const ByteSink& sink) {
    TRY(find_pairs(from, to));
    const StatePair& pair = *TRY(the_database());
    const ResourceRecord* record = resource_with_id(unit_, pair.before.resource_id);
    if (record == nullptr ? unit_.is_restricted() : !hidden_in(unit_, *record).empty()) {
      return fail(ErrorCode::kPermissionDenied, "cannot write SQL for " + quote(pair.before.name),
                  "it would hold hidden values", "ask for the changes, in which they are masked");
    }
    Merge merge{.patches = {{pair.before.manifest, pair.after}}, .selection = options_.selection};
    for (std::string& path : merge.selection.paths) {  // A stored folder does not know its place.
      if (path.starts_with('/') && is_within(path, pair.before.location)) {
        path = fs::path(path).lexically_relative(pair.before.location);
      }
    }
    if (options_.without_volatile && record != nullptr) merge.volatiles = record->volatiles;
    const auto write = [&](const ByteSink& to_script) {
      return pair.resource.as<Checkpointable>()->write_sql(merge, to_script, job(pair));
    };
    return retitled(
        has_pulled_ ? engines::write_guarded_script(pair.after.format, write, sink) : write(sink),
        "cannot write SQL for " + quote(pair.before.name));
  }

 private:
  Job job(const StatePair& pair) const { return {*store_, pair.scope, context_}; }

  Result<void> find_pairs(std::string_view from, std::string_view to) {
    if (options_.selection.cuts_tables()) {
      return fail(ErrorCode::kUsage, "only a rollback can choose columns or rows");
    }
    store_ = TRY(unit_.store(context_));
    scratch_.emplace(unit_.home().scratch(), TRY(unit_.store(context_)));
    if (to.empty()) store_ = &*scratch_;
    if (!options_.into.empty() && !options_.resources.empty()) {
      return fail(ErrorCode::kUsage, "--into names the members, so --resource does not go with it");
    }
    TRY(to.empty() ? from_word(from) : between(from, to));
    if (pairs_.empty()) {
      return fail(ErrorCode::kNotFound, "there is nothing to compare", join(changes_.notes, "; "),
                  see(Action::kLog));
    }
    if (!to.empty()) return {};
    std::vector<Member> compared;
    std::ranges::transform(pairs_, std::back_inserter(compared), &StatePair::before);
    for (const StatePair& pair : pairs_) {
      std::ranges::move(describe_spared(unit_, pair.before, pair.scope, compared),
                        std::back_inserter(changes_.notes));
    }
    return {};
  }

  // A script is for one database: the one that has changed, which may lie in a folder.
  Result<const StatePair*> the_database() const {
    const bool is_in_folder = !options_.selection.paths.empty();
    const auto rank = [&](const StatePair& pair) {
      return std::pair((pair.resource.as<Queryable>() != nullptr) != is_in_folder,
                       pair.before.manifest.state != pair.after.state);
    };
    const StatePair& best = *std::ranges::max_element(pairs_, {}, rank);
    std::vector<std::string> names;
    for (const StatePair& pair : pairs_) {
      if (rank(pair) == rank(best)) names.push_back(pair.before.name);
    }
    TRY(best.resource.require<Checkpointable>("checkpoints"));
    if (names.size() == 1 || !rank(best).second) return &best;
    return fail(ErrorCode::kAmbiguous, "a script is for one database",
                join(names, ", ") + " have changed", on_command_line("choose one with --resource"));
  }

  Result<void> from_word(std::string_view word) {
    const auto checkpoint = find_checkpoint(unit_, word);
    const auto records = select(unit_, {std::string(word)});
    if (checkpoint && records) {
      return fail(ErrorCode::kAmbiguous, quote(word) + " names both a checkpoint and resources", {},
                  fmt::format("give more of the id {}, or a full name such as {}", checkpoint->id,
                              records->front()->name));
    }
    if (records && options_.into.empty()) return from_latest_manual(*records);
    if (!checkpoint) {
      Error error = checkpoint.error();
      if (error.code == ErrorCode::kNotFound && !records) {
        error.message = "there is no checkpoint, resource or namespace " + quote_masked(word);
        if (advises(records.error(), Action::kRespell)) advise(error, advice_of(records.error()));
      }
      return Failure(std::move(error));
    }
    changes_.from = checkpoint->id;
    if (!options_.into.empty()) return add_destinations(*checkpoint);
    TRY(check_is_local(unit_, *checkpoint, "diff"));
    for (const Member& member :
         TRY(select_members(unit_, *checkpoint, options_.resources, false))) {
      TRY(add_to_present(member));
    }
    return {};
  }

  // The member becomes a state of its destination, if it has one.
  Result<void> take_over(Member& member, const Checkpoint& checkpoint,
                         const BoundResource* destination = nullptr) {
    const bool is_pulled = !checkpoint.origin.empty();
    if (!is_pulled && destination == nullptr) return {};
    has_pulled_ = has_pulled_ || is_pulled;
    store_ = &scratch_.value();
    Scope lenient;
    lenient.skip_unrestorable = true;
    const AdoptionTerms terms{
        .is_pulled = is_pulled, .destination = destination, .fits = destination != nullptr};
    for (const std::string& line :
         TRY(retitled(adopt(unit_, member, terms, {*store_, lenient, context_}),
                      "cannot compare " + quote(member.name)))) {
      changes_.notes.push_back(member.name + ": " + line);
    }
    if (destination != nullptr) member = member_of(*destination, member.scope, member.manifest);
    return {};
  }

  Result<void> add_destinations(const Checkpoint& checkpoint) {
    for (auto& [member, record] : TRY(destinations_of(unit_, checkpoint, options_.into))) {
      if (member.resource_id != record->id) {
        const BoundResource destination = TRY(unit_.bind(*record));
        TRY(take_over(member, checkpoint, &destination));
      }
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
    BoundResource resource = TRY(unit_.bind(*record));
    if (resource.location.text != member.location) {
      changes_.notes.push_back(fmt::format("'{}' was at '{}' and now points to '{}'", member.name,
                                           member.location, resource.location.text));
    }
    Scope scope = merged(member.scope, scope_within(unit_, resource));
    Manifest present = TRY(retitled(capture_state(unit_, resource, {*store_, scope, context_}),
                                    "cannot read " + quote(record->name)));
    pairs_.push_back({std::move(resource), member, std::move(present), std::move(scope)});
    return {};
  }

  Result<void> between(std::string_view from, std::string_view to) {
    const Checkpoint before = TRY(find_checkpoint(unit_, from));
    const Checkpoint after = TRY(find_checkpoint(unit_, to));
    changes_.from = before.id;
    changes_.to = after.id;
    if (!options_.into.empty()) return add_named_pairs(before, after);
    for (const Member& member : TRY(select_members(unit_, before, options_.resources, true))) {
      const Member* later = counterpart_of(member, before, after);
      if (later == nullptr) {
        changes_.notes.push_back(fmt::format("'{}' is only in {}", member.name, before.id));
        continue;
      }
      TRY(add_pair(member, before, *later, after));
    }
    for (const Member& member : after.members) {
      if (!options_.resources.empty() || counterpart_of(member, after, before) != nullptr) continue;
      changes_.notes.push_back(fmt::format("'{}' is only in {}", member.name, after.id));
    }
    return {};
  }

  // Each state folder gives its resources ids of its own.
  static const Member* counterpart_of(const Member& member, const Checkpoint& own,
                                      const Checkpoint& other) {
    if (own.origin.empty() && other.origin.empty()) return other.member(member.resource_id);
    const auto namesake = std::ranges::find(other.members, member.name, &Member::name);
    const bool is_found = namesake != other.members.end();
    return is_found && are_of_one_kind(namesake->handler, member.handler) ? &*namesake : nullptr;
  }

  Result<void> add_named_pairs(const Checkpoint& before, const Checkpoint& after) {
    TRY(unit_.require_full_access());
    for (const auto& [name, other] : options_.into) {
      const Member& later = *TRY(member_named(after, other));
      const Member& member = *TRY(is_bare(name) ? member_like(before, later.name, later.handler)
                                                : member_named(before, name));
      TRY(check_one_kind(member, later.name, later.handler));
      TRY(add_pair(member, before, later, after));
    }
    return {};
  }

  Result<void> add_pair(Member member, const Checkpoint& before, Member later,
                        const Checkpoint& after) {
    TRY(take_over(member, before));
    TRY(take_over(later, after));
    Scope scope = merged(member.scope, later.scope);
    if (unit_.is_restricted()) {
      scope = merged(std::move(scope), guarded_below(unit_, member.location));
    }
    pairs_.push_back({TRY(unit_.bind_detached(member)), member, later.manifest, scope});
    return {};
  }

  UnitOfWork& unit_;
  const CompareOptions& options_;
  const Context& context_;
  std::optional<store::ScratchStore> scratch_;
  ChunkStore* store_ = nullptr;
  bool has_pulled_ = false;
  std::vector<StatePair> pairs_;
  ChangeSet changes_;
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

}  // namespace workspace

Result<ChangeSet> Workspace::diff(std::string_view from, std::string_view to,
                                  const CompareOptions& options, const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::Differ(unit, options, context).changes(from, to);
  });
}

Result<void> Workspace::diff_sql(std::string_view from, std::string_view to, const ByteSink& sink,
                                 const CompareOptions& options, const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::Differ(unit, options, context).write_sql(from, to, sink);
  });
}

}  // namespace agents
