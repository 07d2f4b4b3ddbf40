// verify, and the order of a repair.

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "store/reachability.hpp"
#include "workspace/names.hpp"
#include "workspace/secrets.hpp"

namespace agents {
namespace {

using catalog::Checkpoint;
using store::Reachability;
using workspace::UnitOfWork;

Result<VerifyResult> read_everything(UnitOfWork& unit, const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  TRY(store.check_index());
  Reachability reader(store, Reachability::Depth::kBytes, context);
  context.begin("Verifying", 0);
  VerifyResult result;
  for (const Checkpoint& checkpoint : TRY(unit.catalog().checkpoints())) {
    ++result.checkpoints;
    for (const catalog::Member& member : checkpoint.members) {
      if (const auto damage = TRY(reader.visit(member.manifest.root))) {
        result.damage.push_back(
            {checkpoint.id, member.name, damage->message + ": " + damage->cause});
      }
    }
  }
  for (const catalog::Step& step : TRY(unit.catalog().steps())) {
    const auto damage = step.after ? TRY(reader.visit(step.after->root)) : std::nullopt;
    const auto* record = workspace::resource_with_id(unit, step.resource_id);
    const auto is_named = [&](const VerifyResult::Damage& each) {
      return each.checkpoint_id == step.before;
    };
    if (!damage || record == nullptr || std::ranges::any_of(result.damage, is_named)) continue;
    result.damage.push_back(
        {step.before, record->name,
         fmt::format("the state after its {}: {}: {}", step.kind, damage->message, damage->cause)});
  }
  // Baselines were not read, and one may refer to a lost chunk.
  if (store.any_lost() && !unit.home().is_read_only()) TRY(unit.catalog().clear_baselines());
  TRY(store.mark_verified());
  result.lost_secrets = TRY(workspace::lost_secrets(unit));
  result.chunks = reader.reached().size();
  result.bytes = reader.bytes_read();
  return result;
}

Result<void> check_catalog(const workspace::Environment& environment) {
  return with_unit_of_work(environment, [](UnitOfWork& unit) {
    return unit.require_full_access().and_then([&] { return unit.catalog().check_integrity(); });
  });
}

// Says in `result` what it has done.
Result<void> mend_catalog(const workspace::Environment& environment, VerifyResult& result) {
  // A flipped bit can also make SQLite refuse only the writes.
  auto sound = check_catalog(environment).and_then([&] {
    return with_unit_of_work(environment,
                             [](UnitOfWork& unit) { return unit.catalog().clear_baselines(); });
  });
  if (sound || environment.visible_ids || sound.error().code == ErrorCode::kBusy ||
      advises(sound.error(), Action::kFreeDiskSpace)) {
    return sound;
  }
  if (!TRY(catalog::Catalog::rebuild(environment.home))) {
    result.warnings.emplace_back(
        "the ledger was damaged too, so a checkpoint, a step or a resource may be missing; the "
        "next "
        "gc removes the data of those that are");
  }
  result.repairs.emplace_back("rebuilt the catalog from the ledger");
  return {};
}

}  // namespace

Result<VerifyResult> Workspace::verify(const Context& context) const {
  TRY(check_catalog(*environment_));
  auto result = with_unit_of_work(*environment_,
                                  [&](UnitOfWork& unit) { return read_everything(unit, context); });
  if (result ? result->damage.empty() : result.error().code != ErrorCode::kDamaged) return result;
  // Users forget what is called damaged, so that must not rest on the index's word.
  if (const auto writable = environment_->home.require_writable(); !writable) {
    return Failure(retitled(writable.error(),
                            "some checkpoints cannot be read, and the index cannot be mended"));
  }
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<VerifyResult> {
    TRY(TRY(unit.store(context, FileLock::Mode::kExclusive))->mend_index(context));
    return read_everything(unit, context);
  });
}

Result<VerifyResult> Workspace::repair(std::string_view /*remote*/, const Context& context) const {
  return without_exceptions([&]() -> Result<VerifyResult> {
    TRY(environment_->home.require_writable());
    VerifyResult done;
    TRY(mend_catalog(*environment_, done));
    VerifyResult result = TRY(verify(context));
    result.repairs = std::move(done.repairs);
    result.warnings = std::move(done.warnings);
    return result;
  });
}

}  // namespace agents
