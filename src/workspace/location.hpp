#pragma once

#include <string>

#include "workspace/unit_of_work.hpp"

// A variable or a file can say where a resource is, and another shell may have it say otherwise.
// So such a resource is tied to the place at which it was registered.
namespace agents::workspace {

// Fails with kConflict if it now points elsewhere. A resource that is not tied yet gets tied to the
// place of its newest checkpoint, or else to the present one.
Result<void> check_unmoved(const UnitOfWork& unit, BoundResource& resource);

// Whether all but their names and fields is equal.
[[nodiscard]] bool has_same_rules(const Resource& one, const Resource& other);

// The place to tie a new or updated record to. An update accepts a move if it causes that, or if it
// changes nothing else, or with `anywhere`.
Result<std::string> location_to_keep(UnitOfWork& unit, const ResourceRecord& record, bool anywhere);

}  // namespace agents::workspace
