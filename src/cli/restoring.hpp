#pragma once

#include <functional>
#include <string>

#include "cli/invocation.hpp"
#include "output/conflicts.hpp"

// What rollback, undo and revert share: the preview, the question, the conflicts and the result.
namespace agents::cli {

struct Restoration {
  std::function<Result<RollbackResult>(bool dry_run, bool agreed, const DiffLimits& limits)> run;
  // What would make the changes of a preview: "Rolling back to 7f3a9c".
  std::function<std::string(const RollbackResult&)> subject;
  // What was done, and how to reverse it.
  std::function<std::string(const RollbackResult&)> outcome;
  output::MergeUse use = output::MergeUse::kRevert;
  ExitStatus status_of_conflict = ExitStatus::kConflict;
};

// Heeds --dry-run, --stat and --yes.
Result<ExitStatus> restore(Invocation& call, const Restoration& restoration);

// " To reverse this: …", by a revert, which keeps what happens until then.
[[nodiscard]] std::string how_to_revert(const RollbackResult& result);

[[nodiscard]] Option dry_run_option();
[[nodiscard]] Option stat_option();

// Reports an error that lists conflicts, and gives `status`. Any other is handed back.
Result<ExitStatus> report_conflicts(Console& console, const Error& error, output::MergeUse use,
                                    ExitStatus status);

}  // namespace agents::cli
