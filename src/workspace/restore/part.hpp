#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workspace/restore/plan.hpp"

namespace agents::workspace {

// One resource's part in a restore. It must not move, since its Restore refers to it.
struct RestorePart {
  const BoundResource& resource;
  const Manifest& target;
  const Scope& scope;
  ChunkStore& store;
  const Context& context;
  std::optional<Merge> merge;
  std::optional<Manifest> latest;  // The state that was captured last.

  std::unique_ptr<Restore> restore;  // While it holds the lock.
  Manifest present;
  Manifest goal;
  Manifest reached;
  bool has_written = false;
  std::vector<std::string> warnings;

  [[nodiscard]] const std::string& name() const { return resource.record.name; }
  [[nodiscard]] Job job() const { return {store, scope, context, latest ? &*latest : nullptr}; }
  [[nodiscard]] bool is_blocked() const { return merge && merge->conflicts.blocking; }
  // Whether nobody else can write between capture() and the end of apply().
  [[nodiscard]] bool keeps_writers_out() const { return resource.as<Queryable>() != nullptr; }
  // After apply(): the present with the restore's own changes, and none that others made meanwhile.
  [[nodiscard]] const Manifest& outcome() const;

  // As in Restore. The last two let go of the lock.
  Result<void> capture();
  Result<void> check();
  Result<void> prepare();
  Result<void> rehearse();
  Result<void> apply();

  // A folder that held another member, at `gone`, had to stay. Now it can go too.
  Result<void> remove_folder_of(const fs::path& gone);
};

// Restores without a safety checkpoint or a journal, for when nothing can be lost. It does
// nothing unless the resource is in the state `expected`, if one is given.
Result<Manifest> restore_without_journal(const BoundResource& resource, const Manifest& target,
                                         const Manifest* expected, const Job& job);

}  // namespace agents::workspace
