#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "agents/merge.hpp"
#include "base/three.hpp"

// The rules for what merges as a whole. Each text is nothing where the object is absent.
namespace agents::rows {

using Texts = Three<std::optional<std::string>>;

// A conflict of the schema that shows the three texts.
[[nodiscard]] Conflict conflict_over(const std::string& name, const Texts& texts,
                                     std::string reason);

// Whose index, view, constraint, option or other definition the result has: ours or theirs.
[[nodiscard]] Role merge_definition(std::string_view type, const std::string& name,
                                    const Texts& texts, Merge& merge);

// Whether two versions of a table, which have the same definition, have the same rows.
using SameRows = std::function<Result<bool>(Role, Role)>;

// Whose table the result has, or lacks. Nothing if both sides have it and a TableMerge is needed.
// A table that was renamed counts as dropped, and another as created.
Result<std::optional<Role>> judge_table(const std::string& name, const Texts& definitions,
                                        const SameRows& same_rows, Merge& merge);

}  // namespace agents::rows
