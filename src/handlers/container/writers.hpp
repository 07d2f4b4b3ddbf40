#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "handlers/container/processes.hpp"
#include "tree/compare/difference.hpp"
#include "tree/restore/goal.hpp"

// A container's programs go on writing during a restore. What they have written since the present
// state was saved is in no checkpoint, so it must stay.
namespace agents::handlers::container {

// The files that have only been appended to, by absolute path, with the size that was saved.
using Growth = std::map<std::string, std::uint64_t>;

// Amends `goal`, to which `plan` leads from `saved`. It keeps what has changed outside the plan,
// and the files that were to go but are being written. Fails for any other change but growth.
Result<Growth> allow_for_writers(const tree::Tree& saved, const tree::Tree& now,
                                 const tree::Difference& plan, const FileUse& use, tree::Goal& goal,
                                 const Job& job);

[[nodiscard]] Failure changed_meanwhile(const std::string& path);

}  // namespace agents::handlers::container
