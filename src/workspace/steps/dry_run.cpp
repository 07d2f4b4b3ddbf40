#include "workspace/steps/dry_run.hpp"

#include "store/scratch_store.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/news.hpp"
#include "workspace/guards/enforcement.hpp"
#include "workspace/sandboxes/clone.hpp"

namespace agents::workspace {
namespace {

Result<std::optional<ResourceChanges>> rehearse(UnitOfWork& unit, const BoundResource& resource,
                                                const Change& change, const DiffLimits& limits,
                                                const Job& job) {
  auto* rehearsable = resource.as<Rehearsable>();
  if (rehearsable == nullptr) return std::nullopt;
  const std::optional<Manifest> baseline = TRY(unit.catalog().baseline(resource.record.id));
  if (baseline) TRY(TRY(unit.store(job.context))->rely_on(baseline->root, job.context));
  job.context.begin("Trying it on " + resource.record.name, 0);
  return rehearsable->rehearse(change, baseline ? &*baseline : nullptr, limits, job);
}

Result<ChangeRecord> try_on_clone(UnitOfWork& unit, const BoundResource& resource,
                                  const Change& change, const DiffLimits& limits, const Job& job) {
  TRY(resource.require<Cloneable>("dry runs"));
  const Manifest present = TRY(capture_state(unit, resource, job));
  ChangeRecord record;
  TRY(with_new_clone(unit, resource, present, job, [&](Clone& clone) -> Result<void> {
    TRY(change(*TRY(clone.resource.require<Writable>("writing"))));
    const Manifest after = TRY(clone.resource.as<Checkpointable>()->capture(&clone.state, job));
    record.changes = TRY(compare(resource, clone.state, after, limits, job));
    return {};
  }));
  record.warnings = TRY(new_gaps_in(unit, member_of(resource, job.scope, present)));
  return record;
}

}  // namespace

Result<ChangeRecord> run_dry(UnitOfWork& unit, const BoundResource& resource, std::string_view path,
                             const WriteOptions& options, const Change& change,
                             const Context& context) {
  TRY(check_changeable(unit, resource.record));
  TRY(resource.require<Writable>("writing"));
  auto* checkpoints = TRY(resource.require<Checkpointable>("dry runs"));
  const Scope scope = scope_within(unit, resource);
  if (options.checkpoint) TRY(checkpoints->check_covered(path, scope));

  store::ScratchStore scratch(unit.home().scratch(), TRY(unit.store(context)));
  const Job job{scratch, scope, context};
  ChangeRecord record;
  record.changes = TRY(rehearse(unit, resource, change, options.limits, job));
  if (!record.changes) record = TRY(try_on_clone(unit, resource, change, options.limits, job));
  if (record.changes) {
    record.changes->resource = resource.record.name;
    record.verdict = foresee(unit, resource, *record.changes, true, context);
  }
  return record;
}

}  // namespace agents::workspace
