#pragma once

#include <optional>

#include "agents/viewable.hpp"
#include "base/os/temporary_folder.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// A resource's spare clone, for the length of one view. It is recorded like any hidden clone, so gc
// finds it. Where the state folder is read-only, or the resource is not registered, it is a new one
// that ends with this object.
class SpareCloneLease {
 public:
  // The arguments must outlive it.
  SpareCloneLease(UnitOfWork& unit, const BoundResource& original, const Context& context)
      : unit_(unit), original_(original), context_(context) {}
  SpareCloneLease(const SpareCloneLease&) = delete;
  SpareCloneLease& operator=(const SpareCloneLease&) = delete;
  ~SpareCloneLease();

  // Nothing is recorded or locked before the first call.
  Result<SpareClone> get();

 private:
  Result<BoundResource> bind(ResourceRecord record);
  Result<BoundResource> bind_lasting();
  Result<BoundResource> bind_passing();

  UnitOfWork& unit_;
  const BoundResource& original_;
  const Context& context_;
  std::optional<TemporaryFolder> passing_;
  fs::path folder_;
  BoundResource clone_;
};

}  // namespace agents::workspace
