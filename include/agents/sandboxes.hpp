#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "agents/conflicts.hpp"

namespace agents {

// A clone that is registered as a resource.
struct SandboxInfo {
  std::string name;           // "sandbox/NAME".
  std::string original;       // The name of the resource that it was cloned from,
  std::string original_id;    // and its id.
  std::string checkpoint_id;  // The original's state then, or at the last commit.
  std::string address;        // The path or URL for other programs, without a password.
  std::chrono::system_clock::time_point created;
  std::vector<std::string> warnings;  // From its creation: what the clone lacks or shares.
};

struct CommitOptions {
  bool dry_run = false;       // Work out the result's `changes` and `conflicts`, and stop.
  bool keep = false;          // Leave the sandbox in place for more work.
  bool allow_remote = false;  // The user has agreed to change data on another machine.
  DiffLimits limits;
  OnConflict on_conflict = OnConflict::kStop;
};

struct CommitResult {
  std::string original;
  ResourceChanges changes;  // What the sandbox changed, less what was skipped.
  Conflicts conflicts;      // With what the original changed meanwhile. Blocking only in a dry run.
  // The original's state before; roll back to it to reverse the commit. Empty if none was made.
  std::string replaced_checkpoint_id;
  bool discarded = false;  // The sandbox is gone.
  std::vector<std::string> warnings;
  std::string step_id;  // Empty if the original was not changed.
};

}  // namespace agents
