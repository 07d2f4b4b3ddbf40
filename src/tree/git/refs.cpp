#include "tree/git/refs.hpp"

#include <algorithm>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/content.hpp"

namespace agents::tree {
namespace {

constexpr std::string_view kSymbolic = "ref: ";

// It becomes a path below the git folder.
bool is_ref_name(std::string_view name) {
  return name.starts_with("refs/") && !contains(name, '\0') &&
         std::ranges::none_of(split(name, '/'), [](std::string_view part) {
           return part.empty() || part.starts_with('.');
         });
}

bool is_ref_value(std::string_view value) {
  return is_object_name(value) || !target_of_ref(value).empty();
}

Result<void> add_loose_refs(const Entry& entry, const std::string& name, RefStore& store,
                            const Job& job) {
  if (name.ends_with(".lock")) {
    store.locks.push_back(name);
  } else if (entry.kind == Entry::Kind::kFile && !entry.is_blob()) {
    const std::string value(trim(TRY(load_content(entry, job))));
    if (is_ref_name(name) && is_ref_value(value)) {
      store.refs[name] = value;
    } else {
      store.refs.erase(name);  // Broken, and git no longer looks at a packed one.
    }
  }
  for (const Entry& child : TRY(load_listing(&entry, job.store))) {
    TRY(descend([&] { return add_loose_refs(child, child_path(name, child.name), store, job); }));
  }
  return {};
}

// `packed-refs` has a line "OBJECT NAME" for each ref, and after that of a tag a line "^OBJECT".
std::string_view name_in_packed(std::string_view line) {
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos || !is_object_name(line.substr(0, space))) return {};
  return line.substr(space + 1);
}

std::string packed_with_only(std::string_view packed, const Refs& refs) {
  std::string text;
  bool stays = true;
  for (const std::string_view line : split(packed, '\n')) {
    if (!line.starts_with('^')) {
      const std::string name(name_in_packed(line));
      stays = !line.empty() && (name.empty() || refs.contains(name));
    }
    if (stays) text.append(line) += '\n';
  }
  return text;
}

}  // namespace

Result<RefStore> read_refs(const Entry* loose, const Entry* packed, const Job& job) {
  RefStore store;
  if (packed != nullptr && packed->kind == Entry::Kind::kFile) {
    store.packed = *packed;
    const std::string text = TRY(load_content(*packed, job));
    for (const std::string_view line : split(text, '\n')) {
      const std::string_view name = name_in_packed(line);
      if (is_ref_name(name)) store.refs[std::string(name)] = line.substr(0, line.find(' '));
    }
  }
  if (is_folder(loose)) {
    store.loose = *loose;
    TRY(add_loose_refs(*loose, "refs", store, job));
  }
  return store;
}

Result<RefStore> read_refs(const Entry* git_folder, const Job& job) {
  const Listing listing = TRY(load_listing(git_folder, job.store));
  return read_refs(find_entry(listing, "refs"), find_entry(listing, "packed-refs"), job);
}

Result<std::string> text_at(const Entry* folder, std::string_view path, const Job& job) {
  if (folder == nullptr) return std::string();
  const auto file = TRY(entry_at({.root = *folder}, path, job.store));
  return file && file->kind == Entry::Kind::kFile ? load_content(*file, job) : std::string();
}

Result<std::string> read_head(const Entry* git_folder, const Job& job) {
  const std::string value(trim(TRY(text_at(git_folder, "HEAD", job))));
  return is_ref_value(value) ? value : "";
}

bool is_object_name(std::string_view value) {
  return (value.size() == 40 || value.size() == 64) &&
         value.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string target_of_ref(std::string_view value) {
  if (!value.starts_with(kSymbolic)) return {};
  value.remove_prefix(kSymbolic.size());
  return std::string(is_ref_name(value) ? value : "");
}

std::vector<std::string> in_the_way_of(const std::string& name, const Refs& refs) {
  std::vector<std::string> names;
  for (auto ref = refs.lower_bound(name + "/");
       ref != refs.end() && ref->first.starts_with(name + "/"); ++ref) {
    names.push_back(ref->first);
  }
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    if (refs.contains(name.substr(0, slash))) names.push_back(name.substr(0, slash));
  }
  return names;
}

Result<void> GitFolder::write(std::string_view name, std::string_view text) const {
  Permissions permissions = entry.permissions;
  permissions.mode &= DEFFILEMODE;
  amendments.set(child_path(path, name), TRY(new_file(text, permissions, job)));
  return {};
}

Result<void> GitFolder::write_refs(const RefStore& base, const Refs& refs) const {
  if (base.loose) amendments.keep(child_path(path, "refs"), &*base.loose);
  amendments.keep(child_path(path, "packed-refs"), base.packed ? &*base.packed : nullptr);
  for (const std::string& lock : base.locks) remove(lock);
  bool any_removed = false;
  for (const auto& [name, value] : base.refs) {
    if (refs.contains(name)) continue;
    any_removed = true;
    remove(name);
    remove("logs/" + name);
  }
  if (any_removed && base.packed) {
    const std::string packed = TRY(load_content(*base.packed, job));
    const std::string rest = packed_with_only(packed, refs);
    if (rest != packed) TRY(write("packed-refs", rest));
  }
  for (const auto& [name, value] : refs) {
    const auto old = base.refs.find(name);
    if (old == base.refs.end() || old->second != value) TRY(write(name, value + "\n"));
  }
  return {};
}

}  // namespace agents::tree
