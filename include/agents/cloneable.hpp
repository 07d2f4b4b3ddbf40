#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

// The abilities behind sandboxes, dry runs and exact steps, for a handler that is also
// Checkpointable.
namespace agents {

// The `clone` sandbox strategy. The workspace fills a clone by restoring a checkpoint of the
// original into it, and commits it by merging a checkpoint of the clone into the original. So a
// clone's manifests must not depend on where it is.
class Cloneable {
 public:
  virtual ~Cloneable() = default;

  // The settings that differ in a clone. It changes nothing. `id` is 16 random hex digits, and
  // `folder` is empty and the clone's own.
  [[nodiscard]] virtual Result<Settings> place_clone(std::string_view id,
                                                     const std::filesystem::path& folder) = 0;

  // Gives a clone a head start towards `state`, as with reflinks. The restore follows all the same.
  [[nodiscard]] virtual Result<void> seed_clone(ResourceHandler& /*clone*/,
                                                const Manifest& /*state*/, const Job& /*job*/) {
    return {};
  }

  // Called on a clone after a commit: fails if it holds data that captures leave out, and that
  // Checkpointable::check_covered() does not find at any of its children.
  [[nodiscard]] virtual Result<void> check_dispensable(const Context& /*context*/) { return {}; }

  // Called on a clone: removes what it has outside its folder, if anything is there.
  [[nodiscard]] virtual Result<void> remove_clone(const Context& /*context*/) { return {}; }
};

// A write or a delete, to be made on whatever it is given.
using Change = std::function<Result<void>(Writable&)>;

// The ability to do a dry run more cheaply than on a clone.
class Rehearsable {
 public:
  virtual ~Rehearsable() = default;

  // Makes the change on a stand-in, says what it did, and leaves no trace. Nothing if that cannot
  // be promised for this change, which the workspace then tries on a clone. `previous` is as in
  // Checkpointable::capture().
  [[nodiscard]] virtual Result<std::optional<ResourceChanges>> rehearse(const Change& change,
                                                                        const Manifest* previous,
                                                                        const DiffLimits& limits,
                                                                        const Job& job) = 0;
};

// Two states of a resource that differ by one change alone.
struct Transition {
  Manifest before;
  Manifest after;
  std::optional<Error> failure;  // The change's. The states then show what it has left.
  bool exact = true;  // If not, they also differ by what others wrote meanwhile where it did.
};

// The ability to tell a change from what others write at the same time.
class Isolating {
 public:
  virtual ~Isolating() = default;

  // Makes the change of `path`. Nothing, and no change, if it cannot be told apart; a failure if
  // what it has left is unknown. `latest` was captured a moment ago.
  [[nodiscard]] virtual Result<std::optional<Transition>> isolate(const Change& change,
                                                                  std::string_view path,
                                                                  const Manifest& latest,
                                                                  const Job& job) = 0;
};

}  // namespace agents
