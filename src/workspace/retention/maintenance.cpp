// forget and gc.

#include "base/advice.hpp"
#include "catalog/reserve.hpp"
#include "store/reachability.hpp"
#include "workspace/names.hpp"
#include "workspace/retention/marking.hpp"
#include "workspace/sandboxes/clone.hpp"

namespace agents {
namespace {

using catalog::Checkpoint;
using store::Reachability;
using workspace::UnitOfWork;

Result<GcResult> collect_garbage(UnitOfWork& unit, const GcOptions& options,
                                 const Context& context) {
  const catalog::Catalog& catalog = unit.catalog();
  store::Store& store = *TRY(unit.store(context));
  context.begin("Collecting garbage", 0);
  const std::vector<Checkpoint> checkpoints = TRY(catalog.checkpoints());
  const std::set<std::string> expired = TRY(expired_checkpoints(unit, checkpoints, options));

  std::optional<Reachability> live(std::in_place, store, Reachability::Depth::kLinks, context);
  auto marked = mark_live(*live, unit, checkpoints, expired);
  if (live->found_damage()) {  // It may be the index that is wrong.
    TRY(store.mend_index(context));
    live.emplace(store, Reachability::Depth::kLinks, context);
    marked = mark_live(*live, unit, checkpoints, expired);
  }
  TRY(marked);

  GcResult result;
  for (const Checkpoint& checkpoint : checkpoints) {
    if (expired.contains(checkpoint.id)) result.removed_checkpoints.push_back(checkpoint.id);
  }
  if (!options.dry_run) {
    TRY(catalog.clear_baselines());
    TRY(catalog.remove_checkpoints(result.removed_checkpoints));
    TRY(remove_abandoned_clones(unit, {}, context));
  }
  const store::Space space = TRY(store.sweep(live->reached(), options.dry_run, context));
  if (!options.dry_run) std::ignore = catalog.compact_ledger();  // There may be no room.
  result.freed_bytes = space.freed;
  result.kept_bytes = space.kept;
  return result;
}

// Runs what removes history: alone in the store, on a checked catalog, with the reserve's room.
template <class Removal>
std::invoke_result_t<Removal, UnitOfWork&> with_removal_session(
    const workspace::Environment& environment, bool is_dry_run, const Context& context,
    Removal removal) {
  using Outcome = std::invoke_result_t<Removal, UnitOfWork&>;
  return without_exceptions([&]() -> Outcome {
    std::optional<catalog::Reserve> reserve;
    const catalog::Home& home = environment.home;
    if (!is_dry_run) TRY(home.require_writable());
    if (!home.is_read_only())
      reserve.emplace(TRY(catalog::Reserve::release(home.reserve(), context)));
    return with_unit_of_work(environment, [&](UnitOfWork& unit) -> Outcome {
      TRY(unit.require_full_access());
      TRY(unit.store(context, FileLock::Mode::kExclusive));
      TRY(retitled(unit.catalog().check_integrity(), "nothing was removed"));
      return removal(unit);
    });
  });
}

}  // namespace

Result<std::string> Workspace::forget(std::string_view checkpoint_id,
                                      const Context& context) const {
  return with_removal_session(
      *environment_, false, context, [&](UnitOfWork& unit) -> Result<std::string> {
        const Checkpoint checkpoint = TRY(find_checkpoint(unit, checkpoint_id));
        std::string id = checkpoint.id;
        if (!checkpoint.anchors.empty()) {
          return fail(
              ErrorCode::kInvalidArgument, "cannot forget checkpoint " + id,
              "it is the state " + checkpoint.message + ", and is kept with an earlier one",
              on_command_line("to forget both, run: agents forget " + checkpoint.anchors[0]));
        }
        if (const auto pinned = TRY(pinned_checkpoints(unit)); pinned.contains(id)) {
          return fail(ErrorCode::kConflict, "cannot forget checkpoint " + id, pinned.at(id),
                      "finish or remove that first");
        }
        TRY(unit.catalog().remove_checkpoint(id));
        return id;
      });
}

Result<GcResult> Workspace::gc(const GcOptions& options, const Context& context) const {
  return with_removal_session(*environment_, options.dry_run, context, [&](UnitOfWork& unit) {
    return collect_garbage(unit, options, context);
  });
}

}  // namespace agents
