#include "tree/compare/compare.hpp"

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/compare/data_files.hpp"
#include "tree/compare/difference.hpp"
#include "tree/compare/edits.hpp"
#include "tree/compare/equivalence.hpp"
#include "tree/compare/line_diff.hpp"
#include "tree/compare/metadata.hpp"
#include "tree/content.hpp"
#include "tree/databases.hpp"
#include "tree/git/git.hpp"
#include "tree/hard_links.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

std::optional<FileState> state_of(const Entry* entry) {
  if (entry == nullptr || !entry->is_captured()) return std::nullopt;
  FileState state{.mode = entry->permissions.mode, .size = entry->size};
  if (entry->kind == Kind::kDirectory) state.type = FileType::kDirectory;
  if (entry->kind == Kind::kDatabase) state.type = FileType::kDatabase;
  if (entry->kind == Kind::kSymlink) {
    state.type = FileType::kSymlink;
    state.link_target = entry->text;
  }
  return state;
}

bool is(const Entry* entry, Kind kind) {
  return entry != nullptr && entry->kind == kind;
}

// Nothing if the file is binary or too large; empty if the entry is no file.
Result<std::optional<std::string>> text_of(const Entry* entry, const Job& job) {
  if (!is(entry, Kind::kFile)) return std::string();
  return load_text(*entry, job);
}

class Report {
 public:
  Report(ResourceChanges& changes, const Tree& after, const DiffLimits& limits, const Job& job)
      : changes_(changes),
        links_(after.hard_links),
        limits_(limits),
        job_(job),
        patch_budget_(limits.max_patch_bytes) {}

  Result<void> add(const Difference& difference) {
    TRY(job_.context.check());
    if (is_git_folder(difference) && (TRY(is_repository(difference.before.get(), job_.store)) ||
                                      TRY(is_repository(difference.after.get(), job_.store)))) {
      changes_.repositories.push_back(TRY(summarize_git_folder(difference, job_)));
      return {};
    }
    if (!difference.only_leads_on()) TRY(add_path(difference));
    for (const Difference& child : difference.children) TRY(descend([&] { return add(child); }));
    return {};
  }

 private:
  Result<void> add_path(const Difference& difference) {
    const std::string& name = difference.path.empty() ? difference.either().name : difference.path;
    FileChange change =
        TRY(retitled(describe(difference), "cannot read " + quote(name) + " in the checkpoint"));
    // A database whose pages differ may still hold the same data.
    if (difference.same_kind() && is(difference.after.get(), Kind::kDatabase) &&
        change.content_changed && change.database.empty()) {
      if (TRY(equivalent(difference, job_))) return {};
      change.binary = difference.same_metadata();
    }
    changes_.files.push_back(std::move(change));
    return {};
  }

  std::vector<std::string> details_of(const Difference& difference) const {
    std::vector<std::string> details;
    if (difference.before && difference.after) {
      details = describe_metadata(*difference.before, *difference.after);
    }
    const auto names = links_.names_of(difference.path);
    if (!names.empty() && (difference.relinked || !difference.same_kind())) {
      details.push_back("hard link to " + names[names[0] == difference.path ? 1 : 0]);
    } else if (difference.relinked) {
      details.emplace_back("no longer a hard link");
    }
    return details;
  }

  Result<FileChange> describe(const Difference& difference) {
    const Entry* before = difference.before.get();
    const Entry* after = difference.after.get();
    FileChange change{
        .path = difference.path, .before = state_of(before), .after = state_of(after)};
    if (change.path.empty()) {
      change.path = difference.either().kind == Kind::kDirectory ? "." : difference.either().name;
    }
    if (before == nullptr) change.kind = ChangeKind::kAdded;
    if (after == nullptr) change.kind = ChangeKind::kRemoved;
    for (const Entry* entry : {before, after}) {
      if (entry == nullptr || entry->is_captured()) continue;
      changes_.notes.push_back(quote(change.path) +
                               " cannot be compared: " + entry->why_not_captured());
      return change;
    }
    change.details = details_of(difference);
    change.content_changed = before == nullptr || after == nullptr || before->kind != after->kind ||
                             (after->kind != Kind::kDirectory && !before->same_content(*after));
    if (!change.content_changed) return change;

    if (difference.same_kind() && is(after, Kind::kDatabase)) {
      change.database = TRY(compare_databases(*difference.before, *difference.after));
    } else if (is(before, Kind::kDatabase) || is(after, Kind::kDatabase)) {
      change.binary = true;
    } else if (is(before, Kind::kFile) || is(after, Kind::kFile)) {
      TRY(compare_lines(before, after, change, patch_budget_, job_));
    }
    if (is(before, Kind::kFile) && is(after, Kind::kFile)) {
      TRY(data_files_.add_to(change, *difference.before, *difference.after));
    }
    return change;
  }

  Result<DatabaseChanges> compare_databases(const Entry& before, const Entry& after) {
    const auto checkpoints = TRY(engine_of(after))->checkpoints({});
    return TRY(checkpoints->compare(manifest_of(before), manifest_of(after), limits_,
                                    unscoped(job_)))
        .database;
  }

  ResourceChanges& changes_;
  LinkIndex links_;
  const DiffLimits& limits_;
  const Job& job_;
  std::size_t patch_budget_;
  DataFileDiffs data_files_{limits_, job_};
};

}  // namespace

Result<void> compare_lines(const Entry* before, const Entry* after, FileChange& change,
                           std::size_t& patch_budget, const Job& job) {
  const auto old_text = TRY(text_of(before, job));
  const auto new_text = old_text ? TRY(text_of(after, job)) : std::nullopt;
  if (!old_text || !new_text) {
    change.binary = true;
    return {};
  }
  if (!old_text->empty() && !new_text->empty()) TRY(can_find_edits());
  LineDiff lines = diff_lines(*old_text, *new_text);
  change.lines_added = lines.added;
  change.lines_removed = lines.removed;
  change.patch_omitted = lines.hunks.size() > patch_budget;
  if (!change.patch_omitted) change.patch = std::move(lines.hunks);
  patch_budget -= change.patch.size();
  return {};
}

Result<ResourceChanges> compare_trees(const Manifest& before, const Manifest& after,
                                      const DiffLimits& limits, const Job& job) {
  ResourceChanges changes{.before = before.condition, .after = after.condition};
  const Tree old_tree = TRY(load_tree(before, job.store));
  const Tree new_tree = TRY(load_tree(after, job.store));
  if (const auto difference = TRY(find_difference(old_tree, new_tree, job))) {
    TRY(Report(changes, new_tree, limits, job).add(*difference));
  }
  return changes;
}

}  // namespace agents::tree
