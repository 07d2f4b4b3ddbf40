#pragma once

#include <string>

namespace agents::tree {

// The git settings `now`, followed by the sections of `then` for a remote, branch or submodule that
// it has lost. If that only puts the old sections in another order, or `now` is no repository's
// settings any more, it is `then`.
[[nodiscard]] std::string with_lost_sections(const std::string& now, const std::string& then);

// Only the settings that tell git how to read the repository. None of them names a program.
[[nodiscard]] std::string bare_essentials_of(const std::string& config);

}  // namespace agents::tree
