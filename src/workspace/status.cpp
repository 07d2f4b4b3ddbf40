// What is guarded, and what has changed in it since it was last recorded.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/findings.hpp"
#include "base/text.hpp"
#include "store/scratch_store.hpp"
#include "workspace/attention.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/narrowing.hpp"
#include "workspace/retention/budget.hpp"
#include "workspace/steps/summary.hpp"

namespace agents {
namespace workspace {
namespace {

struct LastRecord {
  catalog::Member member;
  std::int64_t time_ms = 0;
};

Result<std::optional<LastRecord>> last_record_of(const UnitOfWork& unit, const std::string& id) {
  const catalog::Catalog& catalog = unit.catalog();
  const std::optional<catalog::Checkpoint> checkpoint = TRY(catalog.latest_checkpoint(id, false));
  if (!checkpoint) return std::nullopt;
  LastRecord last{*checkpoint->member(id), checkpoint->created_ms};
  const Digest checkpointed = last.member.manifest.state;
  last.member.manifest = TRY(catalog.baseline(id)).value_or(last.member.manifest);
  for (const auto& operation : TRY(catalog.operations({.resource_id = id, .limit = 1}))) {
    if (operation.before != checkpoint->id && operation.created_ms < last.time_ms) continue;
    last.time_ms = std::max(last.time_ms, operation.created_ms);
    // After gc the baseline is only that checkpoint.
    for (const catalog::Step& step : TRY(catalog.steps_since(id, operation.number))) {
      if (step.after && last.member.manifest.state == checkpointed) {
        last.member.manifest = *step.after;
      }
    }
  }
  return last;
}

// Gives the resource's present condition.
Result<Condition> look_for_changes(UnitOfWork& unit, const BoundResource& resource,
                                   const catalog::Member& recorded, ResourceStatus& status,
                                   const Context& context) {
  store::ScratchStore scratch(unit.home().scratch(), TRY(unit.store(context)));
  const Scope scope = merged(recorded.scope, scope_within(unit, resource));
  const Job job{scratch, scope, context};
  const Manifest present = TRY(capture_state(unit, resource, job));
  if (present.state == recorded.manifest.state) return present.condition;
  ResourceChanges changes = TRY(compare(resource, recorded.manifest, present, {0, 0}, job));
  if (changes.empty() && !TRY(is_same_state(resource, recorded.manifest, present, job))) {
    status.changed = "changed in a way that the diff cannot show";
  } else {
    Narrowing(unit, recorded, {}).apply(changes);
    status.changed = summarize(changes);
  }
  return present.condition;
}

Result<void> skip(ResourceStatus& status, std::string reason) {
  status.skipped = true;
  status.problem = std::move(reason);
  return {};
}

Result<void> look_at(UnitOfWork& unit, const ResourceRecord& record, bool has_store,
                     ResourceStatus& status, const Context& context) {
  if (record.read_only) return skip(status, "it is read-only");
  const std::optional<LastRecord> last = TRY(last_record_of(unit, record.id));
  if (last) status.recorded.emplace(std::chrono::milliseconds(last->time_ms));
  const BoundResource resource = TRY(unit.bind(record));
  if (resource.as<Checkpointable>() == nullptr) return skip(status, "its type has no checkpoints");
  if (!has_store) {
    status.problem = "the store cannot be used";
    return {};
  }
  if (!last) return resource.handler->test(context).map([](const std::string&) {});
  const Condition now = TRY(look_for_changes(unit, resource, last->member, status, context));
  if (now == Condition::kPresent) return {};
  return fail(ErrorCode::kNotFound, "it is " + std::string(to_string(now)), {},
              next_step(Action::kLog, "find a checkpoint to roll back to with", record.name));
}

class Survey {
 public:
  Survey(UnitOfWork& unit, const Context& context) : unit_(unit), context_(context) {}

  // `shown` has the registry as it may be printed.
  Result<Status> run(std::string_view selector, const std::vector<Resource>& shown) {
    status_.read_only = unit_.home().is_read_only();
    const store::Footprint footprint = TRY(store::footprint_of(unit_.home().store()));
    status_.store_bytes = footprint.bytes;
    const Records records = TRY(choose(selector));
    const auto store = unit_.store(context_);
    if (!store) note(store.error());
    for (const Resource& resource : shown) {
      const auto record = std::ranges::find(records, resource.id, &ResourceRecord::id);
      if (record != records.end()) add_resource(**record, resource, store.has_value());
      TRY(context_.check());
    }
    add(TRY(unended_steps(unit_, records)));
    for (ProjectStatus& project : status_.projects) {
      if (store) measure(project, **store);
      add(trouble_with_disk(unit_.home(), project));
    }
    if (!unit_.is_restricted()) add(trouble_with_packs(unit_.home(), footprint));
    TRY(context_.check());
    return std::move(status_);
  }

 private:
  // A project may have lost all its resources.
  Result<Records> choose(std::string_view selector) {
    Records records;
    for (const ResourceRecord& record : unit_.resources()) records.push_back(&record);
    auto selected = selector.empty() ? records : select(unit_, {std::string(selector)});
    records = selected.value_or(Records());
    if (unit_.is_restricted()) return selected;
    for (ProjectRecord& project : TRY(unit_.catalog().projects())) {
      const auto is_its = [&](const auto* each) { return belongs_to(project, each->name); };
      if (selector.empty() || selector == project.name || std::ranges::any_of(records, is_its)) {
        status_.projects.push_back({std::move(project)});
      }
    }
    return status_.projects.empty() ? selected : records;
  }

  void add_resource(const ResourceRecord& record, const Resource& shown, bool has_store) {
    ResourceStatus& status = status_.resources.emplace_back(ResourceStatus{shown});
    const auto looked =
        without_exceptions([&] { return look_at(unit_, record, has_store, status, context_); });
    if (looked) return;
    status.problem = unit_.describe(looked.error());
    Error error = looked.error();
    if (advises(error, Action::kStartServer))
      advise(error, "start its server, or check its address");
    if (error.hint.empty()) advise(error, on_command_line("see: agents doctor " + record.name));
    note(retitled(std::move(error), record.name + " is not guarded now"), record.name);
  }

  void measure(ProjectStatus& project, store::Store& store) {
    const auto occupancy =
        ProjectHistory::read(unit_, project.project).and_then([&](const auto& history) {
          return occupancy_of(history, store, context_);
        });
    if (occupancy) {
      project.stored_bytes = occupancy->all;
      project.kept_bytes = occupancy->kept;
    } else {
      note(retitled(occupancy.error(), "cannot measure " + project.project.name),
           project.project.name);
    }
  }

  void note(const Error& error, std::string object = {}) {
    add({as_finding(redacted(error, unit_.secrets_seen()), std::move(object))});
  }

  void add(std::vector<Finding> findings) {
    std::ranges::move(findings, std::back_inserter(status_.attention));
  }

  UnitOfWork& unit_;
  const Context& context_;
  Status status_;
};

}  // namespace
}  // namespace workspace

Result<Status> Workspace::status(std::string_view selector, const Context& context) const {
  const std::vector<Resource> shown = TRY(list_resources());
  Status status = TRY(with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::Survey(unit, context).run(selector, shown);
  }));
  const auto is_shown = [&](const std::string& name) {
    return std::ranges::any_of(status.resources,
                               [&](const auto& each) { return each.resource.name == name; });
  };
  for (const UnfinishedRollback& rollback : TRY(unfinished_rollbacks())) {
    if (std::ranges::none_of(rollback.resources, is_shown)) continue;
    status.attention.insert(status.attention.begin(), workspace::as_attention(rollback));
  }
  return status;
}

}  // namespace agents
