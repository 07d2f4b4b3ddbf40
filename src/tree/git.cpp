#include "tree/git.hpp"

#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/content.hpp"
#include "tree/git_index.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;
using Refs = std::map<std::string, std::string>;

Result<void> add_loose_refs(const Entry* entry, const std::string& name, Refs& refs,
                            const Job& job) {
  if (entry != nullptr && entry->kind == Kind::kFile && !entry->is_blob()) {
    refs[name] = trim(TRY(load_content(*entry, job)));
  }
  for (const Entry& child : TRY(load_listing(entry, job.store))) {
    TRY(add_loose_refs(&child, child_path(name, child.name), refs, job));
  }
  return {};
}

// A loose ref overrides a packed one. `packed-refs` has a line "OBJECT NAME" for each.
Result<Refs> read_refs(const Entry* git_folder, const Job& job) {
  Refs refs;
  const Listing listing = TRY(load_listing(git_folder, job.store));
  if (const Entry* packed = find_entry(listing, "packed-refs");
      packed != nullptr && packed->kind == Kind::kFile) {
    const std::string text = TRY(load_content(*packed, job));
    for (const std::string_view line : split(text, '\n')) {
      const auto words = split(line, ' ');
      if (words.size() == 2 && !line.starts_with('#')) refs[std::string(words[1])] = words[0];
    }
  }
  for (const char* name : {"HEAD", "refs"}) {
    TRY(add_loose_refs(find_entry(listing, name), name, refs, job));
  }
  return refs;
}

std::uint64_t count_files(const Difference& difference) {
  std::uint64_t count = difference.either().kind == Kind::kDirectory ? 0 : 1;
  for (const Difference& child : difference.children) count += count_files(child);
  return count;
}

}  // namespace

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
    const bool leads_on =
        change->same_kind() && change->same_metadata() && !change->children.empty();
    if (!leads_on && !TRY(is_refreshed_index(*change, job))) return false;
  }
  return true;
}

Result<RepositoryChange> summarize_git_folder(const Difference& folder, const Job& job) {
  RepositoryChange change{.path = folder.path, .files_changed = count_files(folder)};
  change.index_only = TRY(is_only_refreshed(folder, job));
  Refs before = TRY(read_refs(folder.before.get(), job));
  Refs after = TRY(read_refs(folder.after.get(), job));
  for (const auto& [name, value] : before) after.try_emplace(name);
  for (const auto& [name, value] : after) {
    if (before[name] != value) change.refs.push_back({name, before[name], value});
  }
  return change;
}

}  // namespace agents::tree
