#pragma once

#include <optional>
#include <string>

#include "agents/merge.hpp"
#include "base/three.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

// The content that two changes of one file lead to; nothing if ours is to stay. Texts merge by
// line, and edits clash if they overlap or touch. For any other file `whole` is the conflict. One
// over lines is made from it.
Result<std::optional<Entry>> merge_content(const Three<const Entry*>& files, bool by_line,
                                           Conflict whole, Merge& merge, const Job& job);

}  // namespace agents::tree
