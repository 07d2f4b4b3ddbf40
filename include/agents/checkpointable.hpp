#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"
#include "agents/chunks.hpp"
#include "agents/context.hpp"
#include "agents/merge.hpp"
#include "agents/operations.hpp"
#include "agents/result.hpp"

namespace agents {

// What a capture leaves out, a comparison ignores and a restore spares.
struct Scope {
  // Each list is one resource's `--exclude` patterns at one time; any list can exclude.
  std::vector<std::vector<std::string>> excludes;
  // Other resources, and the state folder, where they lie inside this one. Relative to it.
  std::vector<std::string> left_out;
  bool keep_git = false;
  // These three only concern a restore, and are not stored. They are as in RollbackOptions.
  bool exact_git = false;
  bool skip_damaged = false;
  bool skip_unrestorable = false;

  bool operator==(const Scope&) const = default;
};

using Approval = std::function<Result<void>(const Manifest& before, const Manifest& after)>;

// What every step of a capture, comparison or restore works with. The members outlive the step.
struct Job {
  ChunkStore& store;
  const Scope& scope;
  const Context& context;
  // In a restore: the state that was captured last, if any. It only serves to skip work.
  const Manifest* latest = nullptr;
  // In Isolating::isolate(), if set: call it with the states around the change while that can still
  // be dropped, if there is such a moment. Its failure is then the change's.
  const Approval* approve = nullptr;
};

// A restore under way. It holds the resource's write lock, where there is one, until it is
// destroyed. The steps are called once each, in this order; only apply() changes the resource.
class Restore {
 public:
  virtual ~Restore() = default;

  // Captures the present state, reading afresh everything that apply() will replace.
  [[nodiscard]] virtual Result<Manifest> capture() = 0;

  // Reads every chunk that apply() needs, and checks that it will be allowed to write.
  [[nodiscard]] virtual Result<void> check() = 0;

  // After check(): the state that it is going to, unless that is the target that it was given.
  [[nodiscard]] virtual Result<std::optional<Manifest>> goal() const { return std::nullopt; }

  // In a dry run, in place of prepare() and apply(): fails where they would, as far as that can be
  // found without leaving a trace.
  [[nodiscard]] virtual Result<void> rehearse() { return {}; }
  // Builds replacements beside the resource, once the restore is in the journal and before any
  // resource's apply(). Destroying the object removes them again.
  [[nodiscard]] virtual Result<void> prepare() { return {}; }

  // Makes the change durable, verifies it against the target, and returns the state reached.
  [[nodiscard]] virtual Result<Manifest> apply() = 0;

  // False while a failure would leave the resource exactly as capture() found it.
  [[nodiscard]] virtual bool has_written() const = 0;

  // After apply() or rehearse(): where the state reached falls short of the target, and what is
  // rebuilt, by name.
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

// The ability to save a resource's state and return to it.
class Checkpointable {
 public:
  virtual ~Checkpointable() = default;

  // Stores a consistent copy of the resource without changing it. `previous`, if given, is an
  // earlier manifest, which only serves to skip work.
  [[nodiscard]] virtual Result<Manifest> capture(const Manifest* previous, const Job& job) = 0;

  // Compares two captured states. It does not touch the resource, which may be gone.
  [[nodiscard]] virtual Result<ResourceChanges> compare(const Manifest& before,
                                                        const Manifest& after,
                                                        const DiffLimits& limits,
                                                        const Job& job) = 0;

  // Whether a restore from one of these states to the other would change nothing. A merge
  // overwrites on its word, so it must go by all the data, and never by what compare() shows.
  // Override it if equal content can have different `state` digests.
  [[nodiscard]] virtual Result<bool> equivalent(const Manifest& one, const Manifest& other,
                                                const Job& /*job*/) {
    return one.state == other.state;
  }

  // Takes the resource's write lock, or fails with kBusy.
  [[nodiscard]] virtual Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target,
                                                                       const Job& job) = 0;

  // Brings the merge's changes into a captured state, and stores the result. Conflicts go into
  // `merge`. Unless it is overridden the resource is one whole, so any other change conflicts.
  [[nodiscard]] virtual Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job);

  // Begins a restore whose goal() is the merge into the state that its capture() finds. Any step
  // before apply() may add conflicts; no further step is taken once one is blocking. `merge` must
  // outlive it. Unless it is overridden, it merges before it takes the lock, and starts over if
  // somebody has written in between.
  [[nodiscard]] virtual Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job);

  // Writes a script that the engine's own client runs to get from the base of the merge's one patch
  // to theirs, for the tables that take part. Fails with kUnsupported unless it is overridden.
  [[nodiscard]] virtual Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job);

  // Links to the part of a captured state that a write or delete of `path` can replace. The
  // workspace reads that part back before it relies on it.
  [[nodiscard]] virtual Result<Node> part_at(const Manifest& manifest, std::string_view /*path*/,
                                             ChunkStore& /*store*/) {
    return Node{.nodes = {manifest.root}};
  }

  // Fails if replacing or removing `path` would destroy something that a capture leaves out.
  [[nodiscard]] virtual Result<void> check_covered(std::string_view /*path*/,
                                                   const Scope& /*scope*/) {
    return {};
  }
};

}  // namespace agents
