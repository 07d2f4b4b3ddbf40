#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace agents::tree {

// The entries of git's index without what it caches about the files, so that two results are equal
// if the same is staged. Nothing unless it is of version 2, 3 or 4.
[[nodiscard]] std::optional<std::string> staged_in(std::string_view index);

}  // namespace agents::tree
