#pragma once

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// A resource as its user sees it: with its type's defaults, and with the host, port, database and
// user that are in effect rather than those that a connection string overrides.
[[nodiscard]] Resource shown(UnitOfWork& unit, const ResourceRecord& record);

// What another program opens to reach the resource; empty if that cannot be told.
[[nodiscard]] std::string address_of(UnitOfWork& unit, const ResourceRecord& record);

}  // namespace agents::workspace
