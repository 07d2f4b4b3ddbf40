#pragma once

#include "agents/repairable.hpp"

namespace agents::engines::sqlite {

// It names the tables that have lost a page, and such an index as "index NAME".
[[nodiscard]] std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job);

}  // namespace agents::engines::sqlite
