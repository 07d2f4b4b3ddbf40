#include "engines/mysql/restore/losses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/row_format.hpp"

namespace agents::engines::mysql {
namespace {

Failure would_lose(std::string what, std::string hint) {
  return fail(ErrorCode::kConflict,
              "it would destroy " + std::move(what) + ", which no checkpoint holds", {},
              std::move(hint));
}

Result<void> check_dropped_table(Link& link, const Definition& table, bool covered) {
  const std::string name = quote_name(table.name);
  const std::string hint =
      "a rollback must drop that table: save what you need, and drop it yourself";
  if (!covered && !TRY(link.value("SELECT 1 FROM " + name + " LIMIT 1")).empty()) {
    return would_lose("the rows of " + quote(table.name), hint);
  }
  if (!table.versioned) return {};
  const std::string count = "SELECT count(*) FROM " + name;
  const std::string current = TRY(link.value(count));
  if (TRY(link.value(count + " FOR SYSTEM_TIME ALL")) == current) return {};
  return would_lose("the history of " + quote(table.name), hint);
}

// The values of the key's columns in those of the parent's rows that the child refers to.
Result<std::set<decltype(Fingerprint::bytes)>> parents_in_use(Link& link, const std::string& child,
                                                              const ForeignKeyInfo& key) {
  const RowFormat parent = TRY(RowFormat::read(link, key.referenced_table));
  std::vector<std::string> selections;
  std::vector<std::string> ours;
  std::vector<std::string> theirs;
  std::set<decltype(Fingerprint::bytes)> used;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    const ColumnFormat* column = parent.column(key.referenced_columns[i]);
    if (column == nullptr) return used;
    selections.push_back(column->selection());
    ours.push_back(quote_name(key.columns[i]));
    theirs.push_back(quote_name(key.referenced_columns[i]));
  }
  TRY(scan_lines(link,
                 fmt::format("SELECT {} FROM {} WHERE ({}) IN (SELECT {} FROM {})",
                             join(selections, ", "), quote_name(key.referenced_table),
                             join(theirs, ", "), join(ours, ", "), quote_name(child)),
                 [&](std::string_view line) {
                   used.insert(Fingerprint::of(line).bytes);
                   return Result<void>();
                 }));
  return used;
}

// `parent` is the target's version of the table that the key refers to, if it has one.
Result<bool> would_orphan(Link& link, const std::string& child, const ForeignKeyInfo& key,
                          const rows::Table* parent, const Job& job) {
  auto used = TRY(parents_in_use(link, child, key));
  if (used.empty() || parent == nullptr) return !used.empty();
  std::vector<std::size_t> places;
  for (const std::string& name : key.referenced_columns) {
    const auto column = std::ranges::find_if(parent->columns, [&](const rows::Column& each) {
      return equals_ignoring_case(each.name, name);
    });
    if (column == parent->columns.end()) return true;
    places.push_back(static_cast<std::size_t>(column - parent->columns.begin()));
  }
  const auto tick_off = [&](std::string_view line) {
    const std::vector<std::string_view> fields = split(line, '\t');
    std::vector<std::string> values;
    values.reserve(places.size());
    for (const std::size_t place : places) values.emplace_back(fields.at(place));
    used.erase(Fingerprint::of(join(values, "\t")).bytes);
    return Result<void>();
  };
  TRY(rows::read_pieces(parent->pieces, tick_off, job));
  return !used.empty();
}

bool has_table(const std::vector<const Definition*>& objects, const std::string& name) {
  return std::ranges::any_of(objects, [&](const Definition* object) {
    return object->is_table() && object->name == name;
  });
}

Result<void> check_parents(Link& link, const std::string& child, const Plan& plan,
                           const State& target, const Job& job) {
  for (const ForeignKeyInfo& key : TRY(read_foreign_keys(link, child))) {
    const std::string& parent = key.referenced_table;
    if (!key.referenced_schema.empty()) continue;
    const auto refill = std::ranges::find(plan.refills, parent,
                                          [](const KeptTable& table) { return table.now->name; });
    const bool is_refilled = refill != plan.refills.end();
    if (parent == child || !(is_refilled || has_table(plan.drops, parent))) continue;
    const rows::Table* rows = is_refilled ? refill->wanted_rows : target.table(parent);
    if (!TRY(would_orphan(link, child, key, rows, job))) continue;
    return fail(ErrorCode::kConflict,
                fmt::format("rows of the excluded table '{}' refer to rows of '{}' that would go",
                            child, parent),
                {}, "delete those rows first, or exclude " + quote(parent) + " too");
  }
  return {};
}

}  // namespace

Result<void> check_nothing_is_lost(Link& locked, Link& plain, Link& other, const Plan& plan,
                                   const State& present, const State& target, const Job& job) {
  if (!target.inventory.exists && !plan.spared.empty()) {
    return would_lose("the " + plan.spared.front()->label(), "drop that yourself first");
  }
  if (!target.inventory.exists && !present.inventory.unseen.empty()) {
    return would_lose("whatever the login cannot see",
                      "roll back as a login with ALL on the database");
  }
  for (const Definition* object : plan.drops) {
    if (!object->is_table()) continue;
    Link& holder = storage_of(*object) == Storage::kPlain ? plain : locked;
    TRY(check_dropped_table(storage_of(*object) == Storage::kElsewhere ? other : holder, *object,
                            covered_rows(present, *object, job.scope) != nullptr));
  }
  for (const rows::Table& table : present.tables) {
    if (!table.excluded) continue;
    const Definition* child = present.inventory.find(ObjectType::kTable, table.name);
    if (storage_of(*child) == Storage::kTransactional)
      TRY(check_parents(locked, table.name, plan, target, job));
  }
  return {};
}

}  // namespace agents::engines::mysql
