#include "handlers/container/inventory.hpp"

#include <algorithm>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "store/cut_blob.hpp"

namespace agents::handlers::container {
namespace {

using tree::Entry;
using Kind = Entry::Kind;

Entry uncaptured(std::string_view why) {
  return {.kind = Kind::kUncaptured, .text = std::string(why)};
}

// Labels and the like belong to the machine.
bool is_kept(std::string_view attribute, Sight sight) {
  if (attribute == kCapabilityAttribute) return true;
  return sight == Sight::kAttributes &&
         (attribute.starts_with("user.") || attribute == kAccessAcl || attribute == kDefaultAcl);
}

// What cannot be seen is taken to be as it was, or it would count as removed.
void carry_over_attributes(const Entry* old, Entry& entry) {
  if (old == nullptr || !old->attributes || !entry.attributes) return;
  for (const auto& attribute : *old->attributes) {
    if (attribute.first != kCapabilityAttribute) entry.attributes->insert(attribute);
  }
}

}  // namespace

bool is_program(const Entry& entry) {
  return entry.kind == Kind::kFile && (entry.permissions.mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
}

bool shows_attributes(Sight sight, const Entry& entry) {
  if (sight == Sight::kCapabilities) return is_program(entry);
  return sight == Sight::kAttributes &&
         (entry.kind == Kind::kFile || entry.kind == Kind::kDirectory);
}

Entry entry_of(const TarMember& member, Sight sight) {
  using enum TarMember::Type;
  if (member.type != kDirectory && member.type != kFile && member.type != kHardLink &&
      member.type != kSymlink) {
    return uncaptured(tree::kSpecialFile);
  }
  Entry entry{.permissions = member.permissions, .size = member.size};
  entry.stamp.modified_ns = to_nanoseconds(member.modified);
  if (member.type == kDirectory) entry.kind = Kind::kDirectory;
  if (member.type == kSymlink) {
    entry.kind = Kind::kSymlink;
    entry.text = member.link;
  }
  if (shows_attributes(sight, entry)) {
    entry.attributes = member.attributes;
    std::erase_if(*entry.attributes, [&](const auto& each) { return !is_kept(each.first, sight); });
  }
  return entry;
}

void anchor(TarMember& member, const std::string& top) {
  if (!member.path.starts_with('/')) return;
  member.path.insert(0, top);
  if (member.type == TarMember::Type::kHardLink) member.link.insert(0, top + "/");
}

Entry* Inventory::add(Sighting sighting) {
  const auto folder = folders_.find(folder_of_path(sighting.path));
  if (folder == folders_.end() || sighting.path == "/") return nullptr;
  const std::string name = sighting.path.substr(sighting.path.rfind('/') + 1);
  Entry& entry = folder->second[name];
  if (const auto gap = coverage_.gap_at(sighting)) {
    if (!gap->is_expected && entry.name.empty()) note(sighting.path, gap_reason(gap->why));
    sighting.entry = {.kind = Kind::kExcluded, .text = gap->why};
  }
  entry = std::move(sighting.entry);
  entry.name = name;
  if (entry.kind == Kind::kDirectory) folders_.try_emplace(sighting.path);
  if (!sighting.identity.empty()) identities_[sighting.path] = std::move(sighting.identity);
  return entry.is_captured() ? &entry : nullptr;
}

void Inventory::leave_out(const std::string& path, const std::string& why) {
  Entry* entry = find(path);
  if (entry == nullptr || !entry->is_captured()) return;
  *entry = {.name = entry->name, .kind = Kind::kExcluded, .text = why};
  note(path, gap_reason(why));
}

Entry* Inventory::find(const std::string& path) {
  const auto folder = folders_.find(folder_of_path(path));
  if (folder == folders_.end()) return nullptr;
  const auto entry = folder->second.find(path.substr(path.rfind('/') + 1));
  return entry == folder->second.end() ? nullptr : &entry->second;
}

Result<void> Inventory::fill(const std::string& path, TarReader& archive, const TarMember& member,
                             const std::string& base) {
  Entry& entry = *find(path);
  if (member.type == TarMember::Type::kFile) {
    return store_content(std::bind_front(&TarReader::read, &archive), entry, job_);
  }
  if (member.type != TarMember::Type::kHardLink) return {};
  const std::string first = normal_path(member.link, base);
  const Entry* twin = find(first);
  Entry copy = twin != nullptr && twin != &entry && twin->is_captured()
                   ? *twin
                   : uncaptured("a hard link to a file that is left out");
  copy.name = std::move(entry.name);
  entry = std::move(copy);
  identities_.try_emplace(path, identities_.try_emplace(first, first).first->second);
  return {};
}

Result<Manifest> Inventory::save(std::int64_t scanned_ns, const Entry* last_seen) {
  Entry root{.name = "root", .kind = Kind::kDirectory, .permissions = {.mode = 0755}};
  TRY(save_folder("/", root, last_seen));
  tree::HardLinks links;
  for (auto& [identity, names] : names_) {
    std::ranges::sort(names);
    if (names.size() > 1) links.push_back(std::move(names));
  }
  std::ranges::sort(links);
  Manifest manifest = TRY(tree::save_tree({root, scanned_ns, std::move(links)}, job_.store));
  manifest.not_covered = omissions_.describe();
  return manifest;
}

Result<void> Inventory::save_folder(const std::string& path, Entry& folder,
                                    const Entry* last_seen) {
  const tree::Listing earlier = tree::load_listing(last_seen, job_.store).value_or(tree::Listing());
  tree::Listing listing;
  for (auto& named : std::exchange(folders_[path], {})) {
    Entry& entry = named.second;
    const std::string below = normal_path(entry.name, path);
    const Entry* old = tree::find_entry(earlier, entry.name);
    carry_over_attributes(old, entry);
    if (entry.kind == Kind::kDirectory)
      TRY(descend([&] { return save_folder(below, entry, old); }));
    if (entry.kind == Kind::kUncaptured) note(below, tree::not_captured(entry.text));
    if (const auto shared = identities_.find(below);
        shared != identities_.end() && entry.kind == Kind::kFile) {
      names_[shared->second].push_back(below.substr(1));
    }
    listing.push_back(std::move(entry));
  }
  return tree::save_listing(listing, folder, job_.store);
}

Result<void> store_content(const std::function<Result<void>(std::span<char>)>& read, Entry& file,
                           const Job& job) {
  if (!file.is_blob()) {
    std::string bytes(file.size, '\0');
    TRY(read(bytes));
    job.context.advance(file.size);
    file.state = file.link = TRY(job.store.put(bytes));
    return {};
  }
  const auto next = [&](std::uint64_t /*offset*/, std::span<char> buffer) { return read(buffer); };
  const store::Source source = store::Source::of(file.size, next, store::Source::Access::kInOrder);
  const store::Blob blob = TRY(store::capture_by_content(source, {}, job));
  file.state = file.link = TRY(store::save_blob(blob, job.store));
  return {};
}

}  // namespace agents::handlers::container
