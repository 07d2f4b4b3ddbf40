#pragma once

#include <functional>
#include <optional>

#include "handlers/container/coverage.hpp"
#include "handlers/container/site.hpp"
#include "tree/entry.hpp"

namespace agents::handlers::container {

// A container's file system, and the mounts that count as part of it.
struct Root {
  Container container;
  Words volumes;  // Sorted.
  std::vector<GuardedPath> guarded;
};

Result<Site> site_of(const Root& root, const Context& context);

// Captures all of it, running or stopped, as a tree, so that a checkpoint needs neither the image
// nor this container. Only files whose stamps differ from those in `previous` are read. That takes
// the container's own `find`, `stat` and `tar`; without them the engine exports everything.
Result<Manifest> capture_container(const Root& root, const tree::Tree& previous, const Job& job);

// Shows `look` each path that a capture would come upon, and why that would be left out, as far as
// `find` and `stat` tell. It reads no file.
using Onlooker = std::function<void(const Sighting&, const std::optional<Coverage::Gap>&)>;
Result<Site> look_over(const Root& root, const Scope& scope, const Onlooker& look,
                       const Context& context);

// The sum of the sizes of the files that a capture would hold, likewise.
Result<std::uint64_t> measure_container(const Root& root, const Scope& scope,
                                        const Context& context);

}  // namespace agents::handlers::container
