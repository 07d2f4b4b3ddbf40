#include "engines/postgres/merge/counter_merge.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

class CounterMerger {
 public:
  CounterMerger(const Versions& versions, const Draft& draft, Merge& merge)
      : versions_(versions),
        draft_(draft),
        merge_(merge),
        everything_{.volatiles = merge.volatiles} {
    for (const Role role : kRoles) note_users(versions[role].entries);
    is_exact_ = !merge.selection.cuts_tables() && ours_equals_base();
  }

  std::vector<rows::Counter> run() {
    std::map<std::string, std::string> values;
    for (const Role role : {Role::kOurs, Role::kTheirs}) {
      for (const rows::Counter& counter : versions_[role].snapshot.counters) {
        if (!values.contains(counter.name) && remains(counter.name)) {
          values[counter.name] = value_of(counter.name);
        }
      }
    }
    std::vector<rows::Counter> counters;
    counters.reserve(values.size());
    for (const auto& [name, value] : values) counters.push_back({name, value});
    return counters;
  }

 private:
  void note_users(const EntryIndex& entries) {
    const auto note = [&](const Item& sequence, const Item& user) {
      if (sequence.entry.type != "SEQUENCE" || user.table.empty()) return;
      users_[display_name(sequence.entry.schema, sequence.entry.tag)].insert(user.table);
    };
    for (const Item& item : entries.items()) {
      note(item, item);
      for (const Item* needed : item.needs) note(*needed, item);
    }
  }

  // One that no table uses goes by its own name.
  bool takes_counter(Merge& merge, const std::string& name) const {
    const auto takes = [&](const std::string& table) {
      return merge.takes_table(versions_.names_of(table));
    };
    const auto users = users_.find(name);
    return users == users_.end() ? takes(name) : std::ranges::all_of(users->second, takes);
  }

  // Volatile tables aside.
  bool ours_equals_base() {
    const auto counts = [&](const std::string& table) {
      return table.empty() || everything_.takes_table(versions_.names_of(table));
    };
    for (const Role role : {Role::kBase, Role::kOurs}) {
      for (const Item& item : versions_[role].entries.items()) {
        const auto [base, ours, theirs] = versions_.items(item.key);
        const bool is_same =
            base != nullptr && ours != nullptr && base->entry.create == ours->entry.create;
        if (!is_same && versions_.all_know(item.entry) && counts(item.table)) return false;
      }
    }
    const rows::Snapshot& base = versions_.base.snapshot;
    const auto has_same_rows = [&](const rows::Table& table) {
      return rows_agree(&table, base.table(table.name)) || !counts(table.name);
    };
    const auto has_same_value = [&](const rows::Counter& counter) {
      const rows::Counter* old = base.counter(counter.name);
      return old == nullptr || *old == counter || counter.value.empty() ||
             !takes_counter(everything_, counter.name);
    };
    return std::ranges::all_of(versions_.ours.snapshot.tables, has_same_rows) &&
           std::ranges::all_of(versions_.ours.snapshot.counters, has_same_value);
  }

  // Null for an extension's sequence, which has none.
  const Item* entry_of(const std::string& name) const {
    const Item* ours = versions_.ours.entries.relation(name);
    return ours != nullptr ? ours : versions_.theirs.entries.relation(name);
  }

  bool remains(const std::string& name) const {
    const Item* item = entry_of(name);
    return item != nullptr ? draft_.entries.contains(item->key)
                           : versions_.ours.snapshot.counter(name) != nullptr;
  }

  // Under whatever name it has now.
  const rows::Counter* counter_of_ours(const std::string& name) const {
    if (const rows::Counter* namesake = versions_.ours.snapshot.counter(name)) return namesake;
    const Item* theirs = versions_.theirs.entries.relation(name);
    for (const Item& item : versions_.ours.entries.items()) {
      if (theirs == nullptr || item.entry.type != "SEQUENCE") continue;
      if (item.entry.oid != 0 && item.entry.oid == theirs->entry.oid) {
        return versions_.ours.snapshot.counter(display_name(item.entry.schema, item.entry.tag));
      }
    }
    return nullptr;
  }

  // Whether the result has other rows than ours in a table that uses it.
  bool brings_rows(const std::string& name) const {
    const auto users = users_.find(name);
    return users != users_.end() && std::ranges::any_of(draft_.tables, [&](const auto& each) {
             const auto uses_it = [&](const auto& table) { return users->second.contains(table); };
             const rows::Table* ours = versions_.ours.snapshot.table(each.first);
             return std::ranges::any_of(versions_.names_of(each.first), uses_it) &&
                    (ours == nullptr || !rows_agree(ours, &each.second));
           });
  }

  std::string value_of(const std::string& name) {
    const Item* item = entry_of(name);
    const bool descends = item != nullptr && increment_of(item->entry) < 0;
    const std::string value = merged_value(name, descends);
    const auto drawn = draft_.drawn.find(name);
    return drawn == draft_.drawn.end() ? value : further(value, drawn->second, descends);
  }

  std::string merged_value(const std::string& name, bool descends) {
    const rows::Counter* base = versions_.base.snapshot.counter(name);
    const rows::Counter* ours = counter_of_ours(name);
    const rows::Counter* theirs = versions_.theirs.snapshot.counter(name);
    if (ours == nullptr) return theirs == nullptr ? "" : theirs->value;
    if (theirs == nullptr || theirs->value.empty() || ours->value.empty()) return ours->value;
    const bool takes_part = takes_counter(merge_, name);
    if (takes_part && is_exact_) return theirs->value;
    std::string highest = further(ours->value, theirs->value, descends);
    if (highest == ours->value) return highest;
    // Somebody may have restarted it since, which only rows that return can overrule.
    const bool has_moved = takes_part && (base == nullptr || base->value != theirs->value);
    return has_moved || brings_rows(name) ? highest : ours->value;
  }

  const Versions& versions_;
  const Draft& draft_;
  Merge& merge_;
  Merge everything_;                                    // It takes all but the volatile tables.
  std::map<std::string, std::set<std::string>> users_;  // The tables that draw on each sequence.
  bool is_exact_ = false;
};

}  // namespace

std::vector<rows::Counter> merge_counters(const Versions& versions, const Draft& draft,
                                          Merge& merge) {
  return CounterMerger(versions, draft, merge).run();
}

std::int64_t increment_of(const Entry& sequence) {
  constexpr std::string_view kWords = "    INCREMENT BY ";
  for (const std::string_view line : split(sequence.create, '\n')) {
    if (line.starts_with(kWords)) return parse_integer(line.substr(kWords.size())).value_or(1);
  }
  return 1;
}

}  // namespace agents::engines::postgres
