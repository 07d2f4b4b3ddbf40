// verify, and the order of a repair.

#include <algorithm>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "workspace/remotes/connection.hpp"
#include "workspace/repair/naming.hpp"
#include "workspace/repair/salvage.hpp"
#include "workspace/secrets.hpp"

namespace agents {
namespace {

using workspace::Survey;
using workspace::UnitOfWork;

// What may follow the finding of damage, with the store to itself.
using Mending = std::function<Result<void>(Survey&, VerifyResult&)>;

Result<void> conclude(Survey& survey, VerifyResult& result) {
  const UnitOfWork& unit = survey.unit();
  // Baselines were not read, and one may refer to a lost chunk.
  if (survey.store().any_lost() && !unit.home().is_read_only()) {
    TRY(unit.catalog().clear_baselines());
  }
  TRY(survey.store().mark_verified());
  result.lost_secrets = TRY(workspace::lost_secrets(unit));
  result.checkpoints = survey.checkpoints();
  result.chunks = survey.reader().reached().size();
  result.bytes = survey.reader().bytes_read();
  return {};
}

// Adds to `result`. Other commands go on beside it, unless it finds damage.
Result<void> read_everything(const workspace::Environment& environment, const Mending& mend,
                             VerifyResult& result, const Context& context) {
  store::DigestSet missed;
  auto first = with_unit_of_work(environment, [&](UnitOfWork& unit) -> Result<void> {
    Survey survey(unit, *TRY(unit.store(context)), context);
    context.begin("Verifying", 0);
    TRY(survey.read_all());
    missed = survey.reader().lost();
    return missed.empty() ? conclude(survey, result) : Result<void>();
  });
  if (first ? missed.empty() : first.error().code != ErrorCode::kDamaged) return first;
  // Users forget what is called damaged, so that must not rest on the index's word.
  TRY(retitled(environment.home.require_writable(),
               "some checkpoints cannot be read, and the index cannot be mended"));
  return with_unit_of_work(environment, [&](UnitOfWork& unit) -> Result<void> {
    store::Store& store = *TRY(unit.store(context, FileLock::Mode::kExclusive));
    TRY(store.mend_index(context));
    Survey survey(unit, store, context);
    context.begin("Verifying", 0);
    TRY(survey.read_all());
    const auto is_found = [&](const Digest& id) { return !survey.reader().lost().contains(id); };
    if (!first || std::ranges::any_of(missed, is_found)) {
      result.repairs.emplace_back("mended the index from the packs");
    }
    if (mend && survey.reader().found_damage()) TRY(mend(survey, result));
    result.damage = TRY(workspace::name_damage(survey, context));
    return conclude(survey, result);
  });
}

// No resource is locked: they are only read, and no other command runs without a lease.
Result<void> mend_chunks(Survey& survey, std::string_view remote, VerifyResult& result,
                         const Context& context) {
  survey.store().distrust_stored_copies();
  TRY(workspace::copy_from_remotes(survey, remote, result, context));
  store::ScratchStore scratch(survey.unit().home().scratch(), &survey.store());
  scratch.distrust_stored_copies();
  const auto live = TRY(workspace::copy_from_resources(survey, scratch, result, context));
  return workspace::salvage(survey, scratch, live, result, context);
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
        "next gc removes the data of those that are");
  }
  result.repairs.emplace_back("rebuilt the catalog from the ledger");
  return {};
}

}  // namespace

Result<VerifyResult> Workspace::verify(const Context& context) const {
  TRY(check_catalog(*environment_));
  VerifyResult result;
  TRY(read_everything(*environment_, {}, result, context));
  return result;
}

Result<VerifyResult> Workspace::repair(std::string_view remote, const Context& context) const {
  return without_exceptions([&]() -> Result<VerifyResult> {
    const catalog::Home& home = environment_->home;
    TRY(home.require_writable());
    VerifyResult result;
    TRY(mend_catalog(*environment_, result));
    TRY(check_catalog(*environment_));
    TRY(with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<void> {
      if (!remote.empty()) TRY(workspace::find_remote(unit, remote));
      return {};
    }));
    if (!TRY(examine(home.store() / "index.db")) && TRY(examine(home.store() / "packs"))) {
      result.repairs.emplace_back("rebuilt the index from the packs");  // At the first lease.
    }
    const Mending mend = [&](Survey& survey, VerifyResult& done) {
      return mend_chunks(survey, remote, done, context);
    };
    TRY(read_everything(*environment_, mend, result, context));
    return result;
  });
}

}  // namespace agents
