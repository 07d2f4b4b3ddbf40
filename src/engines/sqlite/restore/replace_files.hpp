#pragma once

#include <functional>

#include "engines/sqlite/checkpoint/snapshot.hpp"

namespace agents::engines::sqlite {

// Writes the files themselves, for when either side is absent or damaged. `before_replacing` is
// called just before the first change, and can still refuse.
//
// A new file takes the old one's place, so that a connection to the old one can do no harm. Where
// that would split hard links or change the owner, the old one is written over instead, which fails
// with kBusy while a connection has a lock on it.
Result<void> replace_files(const fs::path& path, const Snapshot& target, const Job& job,
                           const std::function<Result<void>()>& before_replacing);

// Fails where that would, but writes nothing. It may cost this process its locks on the file.
Result<void> check_replaceable(const fs::path& path, const Snapshot& target);

}  // namespace agents::engines::sqlite
