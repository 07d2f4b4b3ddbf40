#pragma once

#include "agents/handler.hpp"
#include "agents/repairable.hpp"

namespace agents::tree {

// It names files by their paths, a folder whose listing is lost as "PATH/", and a part of a
// database as "PATH: TABLE". The engines get the folder for temporary files from `config`.
[[nodiscard]] std::unique_ptr<Repair> begin_repair(const HandlerConfig& config,
                                                   DamageTest is_damaged, const Job& job);

}  // namespace agents::tree
