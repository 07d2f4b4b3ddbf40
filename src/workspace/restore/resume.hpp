#pragma once

#include <optional>
#include <vector>

#include "workspace/names.hpp"
#include "workspace/restore/restore.hpp"

namespace agents::workspace {

// The steps of the unfinished restore that one of these locked resources is in the middle of, as
// far as they are among them.
Result<std::vector<catalog::Step>> interrupted_among(const UnitOfWork& unit,
                                                     const Records& records);

// Finishes such a merge: what it had set out to change is merged into what is there now.
Result<RollbackResult> resume_merge(UnitOfWork& unit, const std::vector<catalog::Step>& steps,
                                    RollbackOptions options, OnConflict on_conflict,
                                    std::function<Result<void>()> on_finish,
                                    const Context& context);

// Does that if the reason's command was interrupted on the plan's resources, and otherwise carries
// out the plan. It fails if they are in the middle of another restore.
Result<RollbackResult> merge_or_resume(UnitOfWork& unit, const RestorePlan& plan,
                                       const RestoreReason& reason, const RollbackOptions& options,
                                       const Context& context);

}  // namespace agents::workspace
