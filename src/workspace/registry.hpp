#pragma once

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// The record that a request leads to, but for its fields and its location.
Result<ResourceRecord> requested_record(const UnitOfWork& unit, const ResourceRequest& request);

// Runs a change to the registry on an up-to-date view, with other writers kept out.
Result<void> change_registry(UnitOfWork& unit, const std::function<Result<void>()>& change);

}  // namespace agents::workspace
