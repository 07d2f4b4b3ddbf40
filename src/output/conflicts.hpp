#pragma once

#include <string>

#include "agents/conflicts.hpp"
#include "base/json_writer.hpp"
#include "output/style.hpp"

namespace agents::output {

// What met the conflicts, which decides the words for their three values.
enum class MergeUse { kRevert, kRollback, kCommit };

// A line that counts them and says what became of them, and then each one with its values.
[[nodiscard]] std::string render_conflicts(const Conflicts& conflicts, MergeUse use,
                                           OnConflict choice, Style style);

// `conflicts` and `conflict_count`, in an object that is already open.
void write_members(JsonWriter& json, const Conflicts& conflicts);

}  // namespace agents::output
