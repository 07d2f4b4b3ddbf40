#include "tree/git/git.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "tree/content.hpp"
#include "tree/git/index.hpp"
#include "tree/git/refs.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

Result<Refs> refs_with_head(const Entry* git_folder, const Job& job) {
  Refs refs = TRY(read_refs(git_folder, job)).refs;
  refs["HEAD"] = TRY(read_head(git_folder, job));
  return refs;
}

std::uint64_t count_files(const Difference& difference) {
  return static_cast<std::uint64_t>(std::ranges::count_if(
      flatten(difference), [](const Difference* change) { return !is_folder(&change->either()); }));
}

}  // namespace

Result<bool> is_repository(const Entry* entry, ChunkStore& store) {
  const Listing listing = TRY(load_listing(entry, store));
  const Entry* head = find_entry(listing, "HEAD");
  return head != nullptr && head->kind == Kind::kFile &&
         find_entry(listing, "objects") != nullptr && is_folder(find_entry(listing, "refs"));
}

bool is_git_lock(std::string_view name) {
  return name.ends_with(".lock") || name == "gc.pid";
}

bool is_cache_of_objects(std::string_view name) {
  return name.starts_with("commit-graph") || name.starts_with("multi-pack-index") ||
         name.ends_with(".bitmap") || name == "packs" || name.starts_with("tmp_");
}

fs::path git_folder_named_in(std::string_view text) {
  constexpr std::string_view kPointer = "gitdir: ";
  return text.starts_with(kPointer) ? trim(text.substr(kPointer.size())) : "";
}

bool points_outside(const Entry& file, const fs::path& folder, const fs::path& root,
                    const Job& job) {
  if (file.kind != Kind::kFile || file.is_blob()) return false;
  return points_outside(job.store.get(file.link).value_or(""), folder, root);
}

bool points_outside(std::string_view text, const fs::path& folder, const fs::path& root) {
  const fs::path named = git_folder_named_in(text);
  return !named.empty() && !is_within(resolve_links(folder / named).value_or(root), root);
}

bool is_git_folder(const Difference& difference) {
  const bool one_kind = difference.same_kind() || !difference.before || !difference.after;
  return one_kind && !difference.path.empty() && difference.either().name == ".git" &&
         difference.either().kind == Kind::kDirectory;
}

Result<bool> is_refreshed_index(const Difference& file, const Job& job) {
  // Submodules and linked work trees have theirs deeper in the .git folder.
  if (!file.same_kind() || !file.same_metadata() || file.after->kind != Kind::kFile ||
      file.after->name != "index" || ("/" + file.path).find("/.git/") == std::string::npos) {
    return false;
  }
  const auto before = staged_in(TRY(load_content(*file.before, job)));
  return before && before == staged_in(TRY(load_content(*file.after, job)));
}

Result<bool> is_only_refreshed(const Difference& folder, const Job& job) {
  for (const Difference* change : flatten(folder)) {
    if (!change->only_leads_on() && !TRY(is_refreshed_index(*change, job))) return false;
  }
  return true;
}

Result<RepositoryChange> summarize_git_folder(const Difference& folder, const Job& job) {
  RepositoryChange change{.path = folder.path, .files_changed = count_files(folder)};
  change.index_only = TRY(is_only_refreshed(folder, job));
  Refs before = TRY(refs_with_head(folder.before.get(), job));
  Refs after = TRY(refs_with_head(folder.after.get(), job));
  for (const auto& [name, value] : before) after.try_emplace(name);
  for (const auto& [name, value] : after) {
    if (before[name] != value) change.refs.push_back({name, before[name], value});
  }
  return change;
}

}  // namespace agents::tree
