#pragma once

#include "agents/repairable.hpp"

namespace agents::s3 {

// It names objects by their keys.
[[nodiscard]] std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job);

}  // namespace agents::s3
