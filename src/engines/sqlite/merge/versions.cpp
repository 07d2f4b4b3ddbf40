#include "engines/sqlite/merge/versions.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/merge/differences.hpp"

namespace agents::engines::sqlite {

Result<Versions> Versions::open(const Three<const Snapshot*>& snapshots, const Job& job) {
  Versions versions(job);
  for (const Role role : kRoles) {
    std::shared_ptr<const StoredState>& state = versions.states_[role];
    if (role != Role::kBase && snapshots[role]->image().chunks == snapshots.base->image().chunks) {
      state = versions.states_.base;
      versions.catalogs_[role] = versions.catalogs_.base;
      continue;
    }
    state = std::make_shared<const StoredState>(TRY(StoredState::open(*snapshots[role], job)));
    auto catalog = Catalog::read(*state);
    TRY(state->database.check_store());
    versions.catalogs_[role] = TRY(std::move(catalog));
  }
  return versions;
}

std::set<std::string> Versions::keys() const {
  std::set<std::string> keys;
  for (const Role role : kRoles) {
    for (const auto& [key, owner] : catalogs_[role].owners) keys.insert(key);
  }
  return keys;
}

std::string Versions::name_of(const std::string& key) const {
  for (const Role role : {Role::kOurs, Role::kTheirs, Role::kBase}) {
    if (!catalogs_[role][key].name.empty()) return catalogs_[role][key].name;
  }
  return key;
}

std::set<std::string> Versions::chosen_by(Merge& merge) const {
  std::set<std::string> chosen;
  for (const std::string& key : keys()) {
    std::vector<std::string> names = {name_of(key)};
    for (const auto* patterns : {&merge.selection.tables, &merge.volatiles}) {
      std::ranges::copy_if(*patterns, std::back_inserter(names),
                           [&](const std::string& each) { return to_lower(each) == key; });
    }
    if (merge.takes_table(names)) chosen.insert(key);
  }
  return chosen;
}

rows::Texts Versions::definitions(const std::string& key) const {
  rows::Texts texts;
  for (const Role role : kRoles) {
    const std::vector<StoredTable>& tables = catalogs_[role][key].tables;
    if (!tables.empty()) texts[role] = tables.front().definition;
  }
  return texts;
}

Result<bool> Versions::share_an_encoding() const {
  std::set<FieldType> encodings;
  for (const Role role : kRoles) {
    const bool counts =
        role == Role::kOurs ? state(role).image.size > 0 : !state(role).entries.empty();
    if (counts) encodings.insert(TRY(text_type_of(*state(role).database)));
  }
  return encodings.size() <= 1;
}

Result<Ranges> Versions::changed_ranges(Role one, Role other, const std::string& key,
                                        const std::string& table) {
  if (states_[one] == states_[other]) return Ranges();
  Ranges ranges = TRY(changes_of(one, key, table));
  std::ranges::copy(TRY(changes_of(other, key, table)), std::back_inserter(ranges));
  return united(std::move(ranges));
}

Result<Ranges> Versions::changes_of(Role side, const std::string& key, const std::string& table) {
  const StoredTable* before = catalogs_.base[key].find_table(table);
  const StoredTable* after = catalogs_[side][key].find_table(table);
  if (states_[side] == states_.base) return Ranges();
  if (before == nullptr || after == nullptr || before->root == 0 ||
      before->definition != after->definition) {
    return all_rowids();
  }
  if (!pages_.contains(side)) {
    pages_.emplace(side, TRY(pages_between(state(Role::kBase), state(side), job_.store)));
  }
  const std::optional<ChangedPages>& pages = pages_.at(side);
  return pages ? pages->ranges(before->root, after->root) : all_rowids();
}

Result<bool> Versions::same_table(Role one, Role other, const std::string& key) {
  const std::vector<StoredTable>& tables = catalogs_[one][key].tables;
  if (tables.size() != catalogs_[other][key].tables.size()) return false;
  for (const StoredTable& table : tables) {
    if (!TRY(same_part(one, other, key, table.name))) return false;
  }
  return true;
}

Result<bool> Versions::same_part(Role one, Role other, const std::string& key,
                                 const std::string& table) {
  const StoredTable* first = catalogs_[one][key].find_table(table);
  const StoredTable* second = catalogs_[other][key].find_table(table);
  if (first == nullptr || second == nullptr) return first == second;
  if (first->definition != second->definition) return false;
  if (first->root == 0) return true;
  const Ranges ranges = TRY(changed_ranges(one, other, key, table));
  if (ranges.empty()) return true;
  const Table described = TRY(Table::describe(*first));
  return have_same_rows(described, TRY(Table::describe(*second)), ranges);
}

Result<void> Versions::check_trouble() const {
  for (const Role role : kRoles) TRY(states_[role]->database.check_store());
  return job_.context.check();
}

}  // namespace agents::engines::sqlite
