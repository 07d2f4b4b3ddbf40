#pragma once

#include <string_view>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Locks a sandbox and its original, and returns the sandbox as it is then.
Result<const ResourceRecord*> lock_sandbox(UnitOfWork& unit, std::string_view name,
                                           const Context& context);

// The sandbox's own checkpoint of the state that it last shared with its original.
Result<catalog::Checkpoint> base_of(const UnitOfWork& unit, const ResourceRecord& sandbox);

// Records a durable state of the sandbox as its base, and saves its record.
Result<void> set_base(const UnitOfWork& unit, BoundResource& sandbox, const Scope& scope,
                      const Manifest& state, std::string message);

}  // namespace agents::workspace
