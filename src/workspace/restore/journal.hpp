#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/advice.hpp"
#include "workspace/restore/plan.hpp"
#include "workspace/steps/recording.hpp"

namespace agents::workspace {

inline constexpr std::string_view kRollback = "rollback";
inline constexpr std::string_view kRevert = "revert";
inline constexpr std::string_view kUndo = "undo";
inline constexpr std::string_view kCommit = "commit";

// Why a restore is run.
struct RestoreReason {
  std::string_view kind;
  std::string command;                // What finishes it if it is interrupted.
  std::string source;                 // The sandbox, or what is reverted.
  std::vector<catalog::Step> undoes;  // For an undo: the steps that it takes back.
  // Steps that are later than this, and not among those, may be in the way of a merge.
  std::int64_t since_ms = 0;
  std::vector<std::string> reverted;
  bool resumes = false;  // It finishes an interrupted merge, whose goal is the plan's checkpoint.
  // These run in the journal's first and last transaction.
  std::function<Result<void>()> on_begin;
  std::function<Result<void>()> on_finish;
};

// Whether the step is an unfinished merge, whose target is the goal that it had worked out.
Result<bool> is_unfinished_merge(const catalog::Catalog& catalog, const catalog::Step& step);

// The part of a reason's command that narrows it.
[[nodiscard]] std::string flags_for(const std::vector<std::string>& resources,
                                    const Selection& selection);

// How to finish an interrupted restore of a checkpoint, given the command of its reason.
[[nodiscard]] Advice to_finish(const std::string& command, const std::string& checkpoint_id);

// A restore's entries in the operation log. From begin() until finish() or cancel(), every command
// reports it as unfinished. One that repeats an interrupted restore carries on with its entries.
class Journal {
 public:
  Journal(const UnitOfWork& unit, const RestoreReason& reason)
      : unit_(unit), catalog_(unit.catalog()), reason_(reason) {}

  // In one transaction, records the safety checkpoint and that the restore has begun. A merge or a
  // transfer has no `target_id`; its `goals` are kept as a checkpoint until it is finished.
  Result<void> begin(catalog::Checkpoint& safety, std::string target_id, catalog::Checkpoint goals);
  // `outcomes` run in parallel to the safety checkpoint's members.
  Result<void> finish(const std::vector<Manifest>& outcomes, bool isolated);
  // Takes back begin(), for a restore that has changed nothing.
  Result<void> cancel();

  // The state before the restore. If this one repeats an interrupted one, the state before that.
  [[nodiscard]] const std::string& replaced_id() const { return begun_.operation.before; }
  [[nodiscard]] const std::string& step_id() const { return begun_.operation.id; }

 private:
  Result<void> close(const catalog::Step& undone);
  Result<void> overtake(const catalog::Step& old, const Manifest& present);

  const UnitOfWork& unit_;
  const catalog::Catalog& catalog_;
  const RestoreReason& reason_;
  std::vector<std::string> added_checkpoints_;
  BegunOperation begun_;
  std::vector<catalog::Step> overwritten_;
};

}  // namespace agents::workspace
