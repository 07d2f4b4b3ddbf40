#include "tree/restore/shortfalls.hpp"

#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/restore/amendments.hpp"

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

std::set<std::string_view> paths_changed_by(const std::vector<const Difference*>& changes) {
  std::set<std::string_view> paths;
  for (const Difference* change : changes) {
    if (!change->only_leads_on()) paths.insert(change->path);
  }
  return paths;
}

}  // namespace

Result<void> judge_shortfalls(const Difference& left, const Difference& plan, const fs::path& root,
                              Omissions& notes) {
  const std::set<std::string_view> planned = paths_changed_by(flatten(plan));
  for (const Difference* change : flatten(left)) {
    const std::string& path = change->path;
    if (change->only_leads_on() || notes.names(path)) continue;
    if (!planned.contains(path) || is_later_work(*change)) {
      if (change->children.empty()) notes.add(path, kWrittenMeanwhile);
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

Result<Manifest> without_other_writers(const Manifest& reached, const Manifest& found,
                                       const Tree& goal, const Job& job) {
  Tree state = TRY(load_tree(reached, job.store));
  const auto left = TRY(find_difference(state, goal, job));
  if (!left) return reached;
  const Tree start = TRY(load_tree(found, job.store));
  const auto plan = TRY(find_difference(start, goal, job));
  const std::set<std::string_view> planned = paths_changed_by(flatten(plan));
  Amendments amendments;
  for (const Difference* change : flatten(left)) {
    if (change->only_leads_on()) continue;
    if (!planned.contains(change->path) || (change->same_kind() && is_later_work(*change))) {
      amendments.keep(change->path, change->after.get());
    }
  }
  std::vector<std::string> warnings;
  TRY(amendments.apply(state, warnings, goal, job.store));
  state.scanned_ns = std::min(state.scanned_ns, start.scanned_ns);
  Manifest result = TRY(save_tree(state, job.store));
  result.not_covered = reached.not_covered;
  return result;
}

void drop_notes_of_other_writers(std::vector<std::string>& warnings) {
  std::erase_if(warnings, [](const auto& line) { return line.starts_with(kWrittenMeanwhile); });
}

}  // namespace agents::tree
