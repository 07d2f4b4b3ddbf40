#include "tree/restore/shortfalls.hpp"

#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::tree {
namespace {

// The goal's content is there, and only the mode may matter.
bool lacks_only_metadata(const Difference& left) {
  if (!left.same_kind()) return false;
  const Entry& reached = *left.before;
  const Entry& goal = *left.after;
  if (!is_folder(&goal) && !reached.same_content(goal)) return false;
  // Without its owner or its ACL, a file is refused some bits of its mode.
  Permissions apart_from_mode = reached.permissions;
  apart_from_mode.mode = goal.permissions.mode;
  return reached.permissions.mode == goal.permissions.mode || apart_from_mode != goal.permissions ||
         (goal.attributes && reached.attributes != goal.attributes);
}

// An engine has read its database back, and no file system lengthens a file or makes one up.
bool is_later_work(const Difference& left) {
  if (!left.after || (left.before && left.before->is_in_use())) return true;
  if (!left.same_kind() || is_folder(left.after.get()) || left.before->same_content(*left.after)) {
    return false;
  }
  return left.after->kind == Entry::Kind::kDatabase || left.before->size > left.after->size;
}

}  // namespace

Result<void> judge_shortfalls(const Difference& left, const Difference& plan, const fs::path& root,
                              Omissions& notes) {
  std::set<std::string_view> planned;
  for (const Difference* change : flatten(plan)) {
    if (!change->only_leads_on()) planned.insert(change->path);
  }
  for (const Difference* change : flatten(left)) {
    const std::string& path = change->path;
    if (change->only_leads_on() || notes.names(path)) continue;
    if (!planned.contains(path) || is_later_work(*change)) {
      if (change->children.empty()) {
        notes.add(path, "another program has written here during the rollback");
      }
    } else if (lacks_only_metadata(*change)) {
      notes.add(
          path,
          "this user or file system cannot restore the owner, attributes, hard links or holes of");
    } else {
      return fail(
          ErrorCode::kConflict,
          quote((path.empty() ? root : root / path).native()) + " is not as in the checkpoint",
          "it changed during the rollback, or the file system cannot hold it as it was",
          "stop the program that writes it, or exclude it");
    }
  }
  return {};
}

}  // namespace agents::tree
