#pragma once

#include "tree/capture/omissions.hpp"
#include "tree/compare/difference.hpp"

namespace agents::tree {

inline constexpr const char* kWrittenMeanwhile =
    "another program has written here during the rollback";

// Judges what is `left` between the tree that carrying out `plan` has reached and its goal. What
// other programs have written since, and what this user or file system cannot set, goes into
// `notes`. Anything else is a failure.
Result<void> judge_shortfalls(const Difference& left, const Difference& plan, const fs::path& root,
                              Omissions& notes);

// What others write beside a merge is neither its doing nor worth a warning. So this is the state
// `reached`, on the way from `found` to `goal`, without that.
Result<Manifest> without_other_writers(const Manifest& reached, const Manifest& found,
                                       const Tree& goal, const Job& job);
void drop_notes_of_other_writers(std::vector<std::string>& warnings);

}  // namespace agents::tree
