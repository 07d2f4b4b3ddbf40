#include "engines/postgres/merge/versions.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {

Result<Versions> Versions::load(const Three<const Manifest*>& manifests, ChunkStore& store) {
  Versions versions;
  for (const Role role : kRoles) {
    versions[role].snapshot = TRY(rows::load_snapshot(*manifests[role], kFormat, store));
    versions[role].point = CapturePoint::decode(versions[role].snapshot.note);
  }
  Entries present = TRY(to_entries(versions.ours.snapshot.objects));
  for (const Role role : {Role::kBase, Role::kTheirs}) {
    WantedEntries wanted =
        TRY(WantedEntries::of(versions[role].snapshot, present, versions.ours.point));
    versions[role].entries = EntryIndex(std::move(wanted.entries));
    versions.spared_.merge(wanted.spared);
  }
  versions.ours.entries = EntryIndex(std::move(present));
  for (const Role role : kRoles) reveal_stale_views(versions[role].snapshot, versions.ours.point);
  return versions;
}

bool Versions::all_know(const Entry& entry) const {
  return !spared_.contains(entry.identity()) && std::ranges::all_of(kRoles, [&](Role role) {
    return (*this)[role].point.reach.covers(entry);
  });
}

bool Versions::all_know(const std::string& table_or_counter) const {
  const std::string schema = schema_in(table_or_counter);
  return std::ranges::all_of(kRoles,
                             [&](Role role) { return (*this)[role].point.reach.covers(schema); });
}

Three<const Item*> Versions::items(const std::string& key) const {
  return {base.entries.find(key), ours.entries.find(key), theirs.entries.find(key)};
}

const Item* Versions::twin_of(const Item& item, Role side) const {
  const Item* twin = (side == Role::kOurs ? theirs : ours).entries.find(item.key);
  return twin != nullptr && twin->entry.create == item.entry.create ? twin : nullptr;
}

Three<const rows::Table*> Versions::rows_of(const std::string& table) const {
  return {base.snapshot.table(table), ours.snapshot.table(table), theirs.snapshot.table(table)};
}

std::vector<std::string> Versions::names_of(const std::string& table) const {
  std::set<std::string> names;
  for (const Role role : kRoles) {
    for (const std::string& name : (*this)[role].entries.lineage(table)) {
      names.insert(name);
      if (schema_in(name) == "public") names.insert("public." + name);
    }
  }
  return {names.begin(), names.end()};
}

bool rows_agree(const rows::Table* one, const rows::Table* other) {
  return one == nullptr || other == nullptr || one->excluded || other->excluded ||
         one->sum() == other->sum();
}

Three<std::optional<std::string>> shown_texts(const Three<const Item*>& items) {
  Three<std::optional<std::string>> texts;
  std::map<std::string, std::vector<std::string_view>> variants;
  for (const Role role : kRoles) {
    if (items[role] == nullptr) continue;
    const Entry& entry = items[role]->entry;
    std::string text = to_objects({entry}).front().definition;
    std::vector<std::string_view>& known = variants[text];
    const auto variant = std::ranges::find(known, entry.create) - known.begin();
    known.emplace_back(entry.create);
    if (variant > 0) text += variant == 1 ? "\n-- With another password" : "\n-- With a third one";
    texts[role] = std::move(text);
  }
  return texts;
}

}  // namespace agents::engines::postgres
