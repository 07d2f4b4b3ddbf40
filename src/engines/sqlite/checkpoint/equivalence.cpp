#include "engines/sqlite/checkpoint/equivalence.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/checkpoint/records.hpp"
#include "engines/sqlite/client/values.hpp"
#include "rows/row_diff.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::sqlite {
namespace {

// How an object differs, in words; empty if it does not.
using Difference = std::string_view;

// sqlite_sequence and the statistics. Their order means nothing, and an empty one is as good as
// none.
bool is_bookkeeping(const SchemaEntry& entry) {
  return entry.type == "table" && entry.name.starts_with("sqlite_");
}

class ExactComparison {
 public:
  // An entry on both sides. On one that lacks it, it is blank.
  struct Object {
    SchemaEntry before;
    SchemaEntry after;
    std::vector<std::string> old_triggers;  // SQLite fires them by their place in the schema.
    std::vector<std::string> new_triggers;

    const SchemaEntry& either() const { return after.type.empty() ? before : after; }
  };
  using Objects = std::map<std::pair<std::string, std::string>, Object>;

  ExactComparison(const StoredStates& states, const Job& job) : states_(states), job_(job) {
    add(states.before, &Object::before, &Object::old_triggers);
    add(states.after, &Object::after, &Object::new_triggers);
  }

  const Objects& objects() const { return objects_; }

  Result<Difference> compare(const Object& object) const {
    const auto& [before, after, old_triggers, new_triggers] = object;
    if (!is_bookkeeping(object.either())) {
      if (before.type != after.type || before.name != after.name ||
          before.definition != after.definition) {
        return "its definition differs";
      }
      if (old_triggers != new_triggers && std::ranges::is_permutation(old_triggers, new_triggers)) {
        return "its triggers fire in another order";
      }
    }
    const bool has_trees = before.root != 0 && after.root != 0;
    if (has_trees && states_.pages && states_.pages->ranges(before.root, after.root).empty()) {
      return "";
    }
    auto found =
        is_bookkeeping(object.either()) ? compare_unordered(object) : compare_in_order(object);
    TRY(states_.check_trouble(job_.context));
    if (!found && found.error().code == ErrorCode::kEngine) return "it cannot be read";
    return found;
  }

 private:
  void add(const StoredState& state, SchemaEntry Object::* side,
           std::vector<std::string> Object::* triggers) {
    for (const SchemaEntry& entry : state.entries) {
      objects_[{to_lower(entry.name), entry.type}].*side = entry;
    }
    for (const SchemaEntry& entry : state.entries) {
      if (entry.type != "trigger") continue;
      for (const char* type : {"table", "view"}) {
        const auto owner = objects_.find({to_lower(entry.table), type});
        if (owner != objects_.end()) (owner->second.*triggers).push_back(entry.name);
      }
    }
  }

  RecordCursor records_of(const StoredState& state, const SchemaEntry& entry) const {
    return {state.image, state.header, entry.root, job_.store};
  }

  Result<Difference> compare_unordered(const Object& object) const {
    const auto payloads = [](RecordCursor records) -> Result<std::multiset<std::string>> {
      std::multiset<std::string> all;
      for (StoredRecord record; TRY(records.next(record));) all.insert(record.payload);
      return all;
    };
    const auto old_rows = TRY(payloads(records_of(states_.before, object.before)));
    const auto new_rows = TRY(payloads(records_of(states_.after, object.after)));
    return old_rows == new_rows ? "" : "its stored rows differ";
  }

  Result<Difference> compare_in_order(const Object& object) const {
    const bool is_table = object.after.type == "table";
    const Difference differs =
        is_table ? "its rows differ in their rowids or their stored bytes" : "its entries differ";
    RecordCursor old_records = records_of(states_.before, object.before);
    RecordCursor new_records = records_of(states_.after, object.after);
    bool some_are_short = false;
    for (StoredRecord before, after;;) {
      TRY(job_.context.check());
      const bool more = TRY(old_records.next(before));
      if (TRY(new_records.next(after)) != more) return differs;
      if (!more) break;
      if (before.rowid != after.rowid) return differs;
      if (before.payload == after.payload) continue;
      if (!is_table || !(before.extends(after) || after.extends(before))) return differs;
      some_are_short = true;
    }
    return some_are_short && !TRY(read_alike(object.after.name)) ? differs : "";
  }

  // Only SQLite knows the defaults that a short record stands for.
  Result<bool> read_alike(const std::string& table) const {
    const std::string query = "SELECT * FROM " + kDialect.quote(table) + " NOT INDEXED";
    sqlite_api::Statement old_rows = TRY(states_.before.database->prepare(query));
    sqlite_api::Statement new_rows = TRY(states_.after.database->prepare(query));
    for (Row before, after; TRY(old_rows.step()) && TRY(new_rows.step());) {
      read_row(old_rows, 0, before);
      read_row(new_rows, 0, after);
      if (!std::ranges::equal(before, after, rows::identical)) return false;
    }
    return true;
  }

  const StoredStates& states_;
  const Job& job_;
  Objects objects_;  // By name and type.
};

// The names of the objects and tables that a change set speaks of, in lower case.
std::set<std::string> names_in(const DatabaseChanges& changes) {
  std::set<std::string> names;
  for (const TableChange& table : changes.tables) names.insert(to_lower(table.name));
  for (const ObjectChange& object : changes.objects) {
    if (object.type == "setting") continue;
    names.insert(object.type == "sequence" ? "sqlite_sequence" : to_lower(object.name));
  }
  return names;
}

}  // namespace

Result<bool> have_same_content(const Snapshot& one, const Snapshot& other, const Job& job) {
  if (one.condition != Condition::kPresent || other.condition != Condition::kPresent) return false;
  const StoredStates states = TRY(StoredStates::open(one, other, job));
  if (!sql::diff_schemas(states.before.settings, states.after.settings).empty()) return false;
  const ExactComparison comparison(states, job);
  for (const auto& [key, object] : comparison.objects()) {
    if (!TRY(comparison.compare(object)).empty()) return false;
  }
  return true;
}

Result<std::vector<ObjectChange>> differences_beyond(const DatabaseChanges& shown,
                                                     const StoredStates& states, const Job& job) {
  std::vector<ObjectChange> found;
  const auto is_encoding = [](const ObjectChange& object) {
    return object.type == "setting" && object.name == "encoding";
  };
  if (std::ranges::any_of(shown.objects, is_encoding)) return found;  // All text differs then.
  const ExactComparison comparison(states, job);
  std::set<std::string> told = names_in(shown);
  const auto is_told = [&](const std::string& table) {
    // The storage of a virtual table is named after it.
    const auto owner = comparison.objects().find({table.substr(0, table.rfind('_')), "table"});
    const bool is_storage = owner != comparison.objects().end() && owner->second.either().root == 0;
    return told.contains(table) || (is_storage && told.contains(owner->first.first));
  };
  // An index differs whenever its table does, so the tables come first.
  for (const bool indexes : {false, true}) {
    for (const auto& [key, object] : comparison.objects()) {
      const SchemaEntry& entry = object.either();
      if ((entry.type == "index") != indexes || is_told(key.first) ||
          (indexes && is_told(to_lower(entry.table)))) {
        continue;
      }
      const Difference difference = TRY(comparison.compare(object));
      if (difference.empty()) continue;
      found.push_back({.type = entry.type,
                       .name = entry.name,
                       .details = {std::string(difference)},
                       .table = indexes ? entry.table : ""});
      told.insert(key.first);
    }
  }
  return found;
}

}  // namespace agents::engines::sqlite
