#pragma once

#include "tree/entry.hpp"

namespace agents::tree {

// Where the file system has reflinks, gives `to` one for each file that `tree` captured at `from`.
// They may be out of date and have other modes, which a restore of `tree` puts right.
Result<void> seed_with_reflinks(const Tree& tree, const fs::path& from, const fs::path& to,
                                const Job& job);

}  // namespace agents::tree
