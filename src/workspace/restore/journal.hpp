#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/advice.hpp"
#include "workspace/restore/plan.hpp"

namespace agents::workspace {

inline constexpr std::string_view kUndo = "undo";
inline constexpr std::string_view kCommit = "commit";

// Why a restore is run.
struct RestoreReason {
  std::string kind;                   // "rollback", kUndo or kCommit.
  std::string command;                // What finishes it if it is interrupted.
  std::vector<catalog::Step> undoes;  // For an undo: the steps that it takes back.
  std::string source;                 // For a commit: the sandbox,
  std::optional<Manifest> expected;   // and the state in which it must find the original.
};

// How to finish an interrupted restore of a checkpoint, given the command of its reason.
[[nodiscard]] Advice to_finish(const std::string& command, const std::string& checkpoint_id);

// A restore's entries in the operation log. From begin() until finish() or cancel(), every command
// reports it as unfinished.
class Journal {
 public:
  Journal(const catalog::Catalog& catalog, const RestoreReason& reason)
      : catalog_(catalog), reason_(reason) {}

  // In one transaction, records the safety checkpoint and that the restore has begun.
  Result<void> begin(catalog::Checkpoint& safety, const std::string& target_id);
  // `reached` runs in parallel to the safety checkpoint's members.
  Result<void> finish(const std::vector<Manifest>& reached);
  // Takes back begin(), for a restore that has changed nothing.
  Result<void> cancel();

  // The state before the restore. If this one repeats an interrupted one, the state before that.
  [[nodiscard]] const std::string& replaced_id() const { return steps_.front().before; }

 private:
  Result<void> overwrite(const catalog::Step& old, const catalog::Step& updated);

  const catalog::Catalog& catalog_;
  const RestoreReason& reason_;
  std::string safety_id_;
  std::vector<catalog::Step> steps_;
  std::vector<catalog::Step> overwritten_;
};

}  // namespace agents::workspace
