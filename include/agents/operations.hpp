#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"
#include "agents/conflicts.hpp"
#include "agents/context.hpp"
#include "agents/guard.hpp"
#include "agents/query.hpp"
#include "agents/result.hpp"

namespace agents {

// The hash of an absent or empty side of a diff: the SHA-256 of no bytes.
// NOLINTNEXTLINE(readability-identifier-naming)
inline constexpr std::string_view EMPTY_CONTENT_HASH =
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

// Takes the next piece of a stream.
using ByteSink = std::function<Result<void>(std::string_view)>;
// Fills the start of the buffer and says how much; 0 ends the stream.
using ByteSource = std::function<Result<std::size_t>(std::span<char>)>;

struct Content {
  std::string data;
};

struct WriteResult {
  std::string message;
  std::uint64_t bytes_written = 0;
  std::uint64_t statements = 0;
  std::uint64_t rows_affected = 0;
  std::string checkpoint_id;  // The state before, unless no checkpoint was taken.
  std::vector<std::string> warnings;
  std::optional<ResourceChanges> changes;  // If WriteOptions asked for them.
  std::string step_id;                     // Empty if no checkpoint was taken.
  Verdict verdict;                         // After a dry run too.
};

struct DeleteResult {
  std::string message;
  bool existed = false;
  std::string checkpoint_id;
  std::vector<std::string> warnings;
  std::optional<ResourceChanges> changes;
  std::string step_id;
  Verdict verdict;
};

// A child of a path.
struct Child {
  std::string name;
  bool is_folder = false;
  std::optional<std::uint64_t> size;  // Of a file, in bytes.
};

struct DiffOptions {
  bool data = false;  // On a database, compare the rows as well as the schema.
  DiffLimits limits;
};

// The changes lead from this resource to the other location.
struct DiffResult {
  bool no_change = true;
  std::string hash;  // On a database, of the DDL alone.
  std::string other_hash;
  ResourceChanges changes;
};

struct CheckpointResult {
  std::string checkpoint_id;
  bool reused = false;  // Nothing had changed, so this is an existing checkpoint's id.
  std::vector<std::string> resources;
  std::uint64_t size = 0;
  std::uint64_t stored_bytes = 0;     // What this checkpoint added to the store.
  std::vector<std::string> warnings;  // What was skipped or is not covered, by name.
};

struct RollbackResult {
  std::string checkpoint_id;           // The state that was restored.
  std::string replaced_checkpoint_id;  // The state before; roll back to it to reverse this.
  std::vector<std::string> restored;
  std::vector<std::string> unchanged;
  std::vector<std::string> warnings;
  std::string undone;                 // After an undo: the kind of operation that it took back.
  ChangeSet preview;                  // After a dry run: from the present state to the goal.
  ChangeSet changes;                  // What it has changed, if the options asked for that.
  std::string step_id;                // Its own; empty after a dry run.
  std::vector<std::string> reverted;  // The ids of the steps that it took back, newest first.
  Conflicts conflicts;                // Those that were skipped or overwritten.
};

// A place to try changes that never reach the original. Use from one thread at a time.
//
// A `transaction_rollback` sandbox ends when it is destroyed, and its checkpoints are savepoints.
// A `clone` is a registered resource that lasts until discard().
class Sandbox {
 public:
  virtual ~Sandbox() = default;

  // The clone's resource name; empty for a transaction.
  [[nodiscard]] virtual std::string name() const = 0;

  [[nodiscard]] virtual Result<Content> read(std::string_view path,
                                             const Context& context = {}) = 0;
  [[nodiscard]] virtual Result<WriteResult> write(std::string_view path, std::string_view data,
                                                  const Context& context = {}) = 0;
  [[nodiscard]] virtual Result<DeleteResult> remove(std::string_view path,
                                                    const Context& context = {}) = 0;
  [[nodiscard]] virtual Result<std::vector<std::string>> list_children(
      std::string_view path, const Context& context = {}) = 0;
  [[nodiscard]] virtual Result<QueryResult> query(std::string_view sql,
                                                  const QueryOptions& options = {},
                                                  const Context& context = {}) = 0;
  [[nodiscard]] virtual Result<CheckpointResult> create_checkpoint(const Context& context = {}) = 0;
  [[nodiscard]] virtual Result<RollbackResult> rollback_to(std::string_view checkpoint_id,
                                                           const Context& context = {}) = 0;

  // Throws away the sandbox and its changes. Every later call fails.
  [[nodiscard]] virtual Result<void> discard() = 0;
};

}  // namespace agents
