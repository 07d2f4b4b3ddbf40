#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/operations.hpp"

namespace agents {

struct CheckpointMember {
  std::string resource;  // Its name when the checkpoint was taken.
  std::string type;
  std::string location;
  Condition condition = Condition::kPresent;
  std::uint64_t size = 0;
  std::vector<std::string> not_covered;
};

struct CheckpointInfo {
  std::string id;
  std::chrono::system_clock::time_point created;
  bool automatic = false;
  std::string message;
  std::uint64_t stored_bytes = 0;  // What it added to the store when it was taken.
  std::vector<CheckpointMember> members;
  std::string origin;  // The remote that it was pulled from, if any.
};

struct CheckpointOptions {
  std::string message;
  // An automatic checkpoint is never the base of `diff SELECTOR`, may record a resource as absent
  // or damaged, and gives the existing id when nothing has changed.
  bool automatic = false;
  // Read every byte, trusting no timestamp, fingerprint or stored chunk.
  bool rehash = false;
};

struct CompareOptions {
  std::vector<std::string> resources;  // Only these members; all if empty.
  DiffLimits limits;
  Selection selection;            // Its tables and paths.
  bool without_volatile = false;  // Leave out what is volatile, as a step does.
  // As in RollbackOptions: the resources, or the second checkpoint's members, to compare with.
  std::map<std::string, std::string> into;
};

struct RollbackOptions {
  std::vector<std::string> resources;  // Only these members; all if empty.
  bool dry_run = false;
  bool keep_git = false;
  bool to_new_location = false;  // Restore into whatever now goes by a member's name.
  bool allow_remote = false;     // The user has agreed to change data on another machine.
  DiffLimits limits;             // Of the result's `preview` or `changes`.
  bool exact_git = false;        // Also remove the refs, objects and settings that came later.
  bool skip_damaged = false;     // Leave the files whose stored copy is damaged; restore the rest.
  bool skip_unrestorable = false;  // Likewise the objects that the login cannot bring back.
  Selection selection;             // Only this goes back; all else stays as it is now.
  bool report_changes = false;     // Work out the result's `changes`.
  // By a member's name: the resource that it is restored into. Only these members are restored.
  // An empty name stands for the only member of that resource's kind, or else for its namesake.
  std::map<std::string, std::string> into;
};

// One action, with a checkpoint before and after it.
struct StepInfo {
  std::string id;
  // "write", "delete", "run", "commit", "rollback", "revert", "undo", a ToolCall's "command",
  // "edit" or "tool", or "outside" for what changed between two of those.
  std::string kind;
  std::string command;  // With credentials masked, as is the prompt.
  std::string session;
  std::string prompt;
  std::chrono::system_clock::time_point created;
  std::string before;  // Checkpoint ids. `after` is empty until the step's outcome is recorded.
  std::string after;
  std::string summary;  // "users: 3 deleted". Empty if it changed nothing.
  std::vector<std::string> resources;
  // It holds only its own changes. Otherwise also what others wrote while it ran.
  bool isolated = false;
};

struct StepFilter {
  std::string selector;  // Only the steps of these resources; all if empty.
  std::string session;
  Selection selection;  // Only those that changed one of its tables or paths.
  bool all = false;     // Also those that changed nothing.
  std::optional<std::size_t> limit;
};

struct StepChanges {
  StepInfo step;
  ChangeSet changes;
};

struct RevertOptions {
  std::vector<std::string> resources;  // Only these; all if empty.
  Selection selection;                 // Its tables and paths.
  OnConflict on_conflict = OnConflict::kStop;
  bool dry_run = false;
  bool allow_remote = false;
  bool report_changes = false;
  DiffLimits limits;
};

struct UndoOptions {
  bool dry_run = false;
  bool allow_remote = false;
  DiffLimits limits;
  OnConflict on_conflict = OnConflict::kStop;
  bool report_changes = false;
};

struct RunOptions {
  std::string description;  // Of the work, for the log.
  // The caller may roll back afterwards, so refuse now what would be refused then.
  bool may_roll_back = false;
  bool allow_remote = false;
  std::string command;  // As a shell would take it. It is stored with credentials masked.
};

// Another program's work between Workspace::begin_run() and finish_run().
struct StartedRun {
  CheckpointResult before;
  std::int64_t operation = 0;
  std::string step_id;
};

// A rollback, revert, undo or commit that was interrupted after it began to write.
struct UnfinishedRollback {
  std::vector<std::string> resources;
  std::string finish_command;
  std::string replaced_checkpoint_id;  // The state before it began.
};

// The two rules count for each resource, and a checkpoint stays if either keeps it. With neither,
// every checkpoint stays.
struct GcOptions {
  std::optional<std::size_t> keep_last;
  std::optional<std::chrono::seconds> keep_within;
  bool dry_run = false;
  // Only for a remote.
  bool include_manual = false;      // The rules remove manual checkpoints too.
  std::vector<std::string> forget;  // These go whatever the rules say.
};

struct GcResult {
  std::vector<std::string> removed_checkpoints;
  std::uint64_t freed_bytes = 0;
  std::uint64_t kept_bytes = 0;
  std::vector<std::string> warnings;
};

struct VerifyResult {
  struct Damage {
    std::string checkpoint_id;
    std::string resource;
    std::string problem;
    std::vector<std::string>
        parts;  // The files or tables that cannot be read; empty if nothing can.
  };
  // One that has to be given again.
  struct LostSecret {
    std::string owner;  // A resource or a remote.
    std::string field;
    std::string command;  // The command that takes it.
  };

  std::uint64_t checkpoints = 0;
  std::uint64_t chunks = 0;
  std::uint64_t bytes = 0;
  std::vector<Damage> damage;  // Empty if every checkpoint can be read in full.
  std::vector<LostSecret> lost_secrets;
  std::vector<std::string> repairs;  // What was mended, in words.
  std::vector<std::string> warnings;
};

}  // namespace agents
