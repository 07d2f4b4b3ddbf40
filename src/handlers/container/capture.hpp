#pragma once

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

// The sum of the sizes of the files that a capture would hold, as far as `find` and `stat` tell.
Result<std::uint64_t> measure_container(const Root& root, const Scope& scope,
                                        const Context& context);

}  // namespace agents::handlers::container
