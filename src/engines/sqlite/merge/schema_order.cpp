#include "engines/sqlite/merge/schema_order.hpp"

#include <algorithm>
#include <list>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::sqlite {
namespace {

std::string label_of(std::string_view type, std::string_view name) {
  return (type == "view" ? "table" : std::string(type)) + ' ' + to_lower(name);
}

std::vector<std::string> labels_of(const std::vector<SchemaEntry>& entries) {
  std::vector<std::string> labels;
  labels.reserve(entries.size());
  for (const SchemaEntry& entry : entries) labels.push_back(label_of(entry.type, entry.name));
  return labels;
}

// Whether the side has the entries that it shares with the base in another order.
bool has_reordered(const Versions& versions, Role side) {
  const auto shared = [&](Role role, Role other) {
    std::vector<std::string> labels = labels_of(versions.state(role).entries);
    const std::vector<std::string> others = labels_of(versions.state(other).entries);
    const std::set<std::string> known(others.begin(), others.end());
    std::erase_if(labels, [&](const std::string& label) { return !known.contains(label); });
    return labels;
  };
  return shared(side, Role::kBase) != shared(Role::kBase, side);
}

class EntryOrder {
 public:
  // It starts as ours.
  EntryOrder(const std::vector<SchemaEntry>& entries, const Versions& versions) {
    for (const SchemaEntry& entry : entries) entries_[label_of(entry.type, entry.name)] = &entry;
    for (const std::string& label : labels_of(versions.state(Role::kOurs).entries)) {
      if (entries_.contains(label)) put(label, order_.end());
    }
  }

  // Each entry that moves follows the one before it in theirs.
  void follow_theirs(const Versions& versions, const std::set<std::string>& chosen, bool all_move) {
    auto place = order_.begin();
    for (const SchemaEntry& entry : versions.state(Role::kTheirs).entries) {
      const std::string label = label_of(entry.type, entry.name);
      if (!entries_.contains(label)) continue;
      const bool takes_part = chosen.contains(versions.catalog(Role::kTheirs).owner_of(entry));
      if (!places_.contains(label) || (all_move && takes_part)) put(label, place);
      place = std::next(places_.at(label));
    }
  }

  // SQLite reads the entries in order, so none may come before its table.
  std::vector<const SchemaEntry*> finish() {
    for (const auto& [label, entry] : entries_) {
      if (!places_.contains(label)) put(label, order_.end());
    }
    std::vector<const SchemaEntry*> result;
    std::set<std::string> tables;
    std::map<std::string, std::vector<const SchemaEntry*>> waiting;
    for (const SchemaEntry* entry : order_) {
      const std::string table = to_lower(entry->table);
      std::vector<const SchemaEntry*>& queue = waiting[table];
      const bool is_owner = entry->type == "table" || entry->type == "view";
      queue.insert(is_owner ? queue.begin() : queue.end(), entry);
      if (is_owner) tables.insert(table);
      if (!tables.contains(table)) continue;
      result.insert(result.end(), queue.begin(), queue.end());
      queue.clear();
    }
    return result;
  }

 private:
  using Order = std::list<const SchemaEntry*>;

  void put(const std::string& label, Order::iterator before) {
    if (places_.contains(label)) {
      order_.splice(before, order_, places_[label]);
    } else {
      places_[label] = order_.insert(before, entries_.at(label));
    }
  }

  std::map<std::string, const SchemaEntry*> entries_;
  Order order_;
  std::map<std::string, Order::iterator> places_;
};

Result<void> write_entries(const Draft& draft, const std::vector<const SchemaEntry*>& entries) {
  TRY(draft->run("PRAGMA writable_schema = ON"));
  auto insert =
      TRY(draft->prepare("INSERT INTO main.sqlite_schema VALUES (?, ?, ?, ?, nullif(?, ''))"));
  TRY(draft->run("DELETE FROM main.sqlite_schema"));
  for (const SchemaEntry* entry : entries) {
    TRY(insert.run(
        {entry->type, entry->name, entry->table, std::int64_t{entry->root}, entry->definition}));
  }
  return draft->run("PRAGMA writable_schema = RESET");
}

}  // namespace

Result<void> restore_schema_order(Draft& draft, const std::set<std::string>& chosen) {
  const Versions& versions = draft.versions();
  const std::vector<SchemaEntry> entries = TRY(read_entries(*draft));
  EntryOrder order(entries, versions);
  order.follow_theirs(versions, chosen,
                      !draft.merge().selection.cuts_tables() &&
                          has_reordered(versions, Role::kTheirs) &&
                          !has_reordered(versions, Role::kOurs));
  const std::vector<const SchemaEntry*> wanted = order.finish();
  // They all point into `entries`.
  if (wanted.size() != entries.size() || std::ranges::is_sorted(wanted)) return {};
  return draft->transaction([&] { return write_entries(draft, wanted); });
}

}  // namespace agents::engines::sqlite
