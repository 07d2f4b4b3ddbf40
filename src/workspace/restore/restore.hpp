#pragma once

#include "store/scratch_store.hpp"
#include "workspace/restore/journal.hpp"
#include "workspace/restore/plan.hpp"

namespace agents::workspace {

// Carries out a plan on resources that the unit of work has locked:
//   1. takes every member's write lock and captures its present state, from which a merge finds its
//   goal;
//   2. checks every member: chunks, permissions and conflicts;
//   3. records the safety checkpoint and the journal;
//   4. lets every member prepare, and then restores them one by one.
// A failure before the first write leaves no trace. After it, the journal stays open.
// With `limits`, the result has its `changes`.
Result<RollbackResult> run_restore(UnitOfWork& unit, const RestorePlan& plan,
                                   const RestoreReason& reason,
                                   const std::optional<DiffLimits>& limits, const Context& context);

// Takes steps 1 and 2 with `scratch` for a store, and has every member rehearse step 4. So it fails
// where run_restore() would, but leaves no trace. With `limits`, the result has a preview.
Result<RollbackResult> rehearse_restore(UnitOfWork& unit, const RestorePlan& plan,
                                        const RestoreReason& reason,
                                        const std::optional<DiffLimits>& limits,
                                        store::ScratchStore& scratch, const Context& context);

// One of the two, as the options ask.
Result<RollbackResult> carry_out(UnitOfWork& unit, const RestorePlan& plan,
                                 const RestoreReason& reason, const RollbackOptions& options,
                                 const Context& context);

}  // namespace agents::workspace
