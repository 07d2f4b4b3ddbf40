#include "engines/duckdb/merge/table_versions.hpp"

#include <algorithm>

#include "engines/duckdb/merge/condition.hpp"
#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/merge/narrowing.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::duckdb {
namespace {

// A default such as uuid() gives each row another value.
constexpr int kDefaultsAtOnce = 2048;

void append_cell(std::string& line, const Value& cell) {
  const auto* text = std::get_if<std::string>(&cell);
  rows::append_field(line, text ? std::optional<std::string_view>(*text) : std::nullopt);
}

}  // namespace

TableVersions::TableVersions(const Workbench& bench, std::string name)
    : bench_(bench), name_(std::move(name)), tables_(bench.tables(name_)) {
  for (const Role role : kRoles) {
    const Role holder = tables_[role] != nullptr ? role : Role::kOurs;
    for (const ColumnDefinition& column : bench.states[holder]->definitions.at(name_).columns) {
      shapes_[role].columns.push_back({column.name, column.type, column.options, column.stored});
    }
    shapes_[role].key = tables_[holder]->info.primary_key;
  }
}

Result<void> TableVersions::narrow(const std::string& keys) {
  for (const Role role : kRoles) {
    if (!are_alike(*tables_.base, *tables_[role])) continue;
    narrowed_[role] = "memory.main.narrowed_" + tables_[role]->database;
    if (role != Role::kBase && narrowed_[role] == narrowed_.base) continue;
    TRY(bench_.instance.run(fmt::format("CREATE OR REPLACE TABLE {} AS FROM {} WHERE {}",
                                        narrowed_[role], stored_rows(*tables_[role]),
                                        is_under(keys, *tables_[role]))));
  }
  return {};
}

// A row that only ours has changed is in no dispute: it stays whether it is read or not.
std::string TableVersions::relation(Role role, Extent extent) const {
  const bool is_narrowed = extent != Extent::kAll && !narrowed_[role].empty() &&
                           (extent == Extent::kIncoming || !narrowed_.ours.empty());
  return is_narrowed ? narrowed_[role] : stored_rows(*tables_[role]);
}

Result<void> TableVersions::read(Role role, Extent extent, const rows::LineSink& sink) {
  if (tables_[role] == nullptr) return {};
  std::vector<std::string> fields;
  for (const rows::ColumnShape& column : shapes_[role].columns) {
    if (column.stored) fields.push_back(field_of(value_at(fields.size()), column.type));
  }
  std::string line;
  const auto send = [&](const Row& row) {
    line.clear();
    for (const Value& cell : row) {
      append_cell(line, cell);
      line += '\t';
    }
    line.pop_back();
    return sink(line);
  };
  return bench_.instance.stream(
      fmt::format("SELECT {}, id::VARCHAR FROM {}", join(fields, ", "), relation(role, extent)),
      send, bench_.job.context);
}

Result<std::optional<std::string>> TableVersions::default_of(Role role,
                                                             const rows::ColumnShape& column) {
  const auto [entry, is_new] = defaults_.try_emplace(&column);
  Defaults& defaults = entry->second;
  if (is_new) {
    defaults.table = fmt::format("memory.main.defaults_{}", defaults_.size());
    TRY(bench_.instance.run(
        fmt::format("CREATE OR REPLACE TABLE {} (v {})", defaults.table, column.type)));
  }
  if (defaults.unused.empty() && !defaults.is_constant) {
    TRY(refill(defaults, *tables_[tables_[role] != nullptr ? role : Role::kOurs], column));
  }
  if (defaults.unused.empty()) return std::nullopt;
  std::string field = defaults.unused.back();
  if (!defaults.is_constant) defaults.unused.pop_back();
  return field;
}

// DuckDB refuses a default that would move a sequence on, or read a file.
Result<void> TableVersions::refill(Defaults& defaults, const Table& table,
                                   const rows::ColumnShape& column) {
  const auto info = std::ranges::find(table.info.columns, column.name, &ColumnInfo::name);
  const std::string sql =
      fmt::format("INSERT INTO {} SELECT CAST(({}) AS {}) FROM range({}) RETURNING {}",
                  defaults.table, info->default_value.value_or("NULL"), column.type,
                  kDefaultsAtOnce, field_of("v", column.type));
  auto made = bench_.within(table.database + "." + kDialect.quote(table.schema), [&] {
    return bench_.instance.for_each(sql, [&](const Row& row) {
      append_cell(defaults.unused.emplace_back(), row.front());
      return Result<void>();
    });
  });
  if (!made && !is_refusal(made.error())) return made;
  defaults.is_constant =
      std::ranges::adjacent_find(defaults.unused, std::not_equal_to()) == defaults.unused.end();
  return {};
}

std::string TableVersions::defaults_of(const rows::ColumnShape& column) const {
  const auto found = defaults_.find(&column);
  return found == defaults_.end() ? "" : found->second.table;
}

Value TableVersions::value_of(Role /*role*/, const rows::ColumnShape& column,
                              std::string_view field) const {
  return shown_value(field, column.type);
}

Result<std::vector<bool>> TableVersions::match(Role role, const std::string& condition,
                                               std::span<const std::string_view> lines) {
  if (!matches_) matches_ = TRY(find_matches(bench_, name_, condition));
  const std::vector<bool>& by_rowid = (*matches_)[role];
  std::vector<bool> matches;
  for (const std::string_view line : lines) {
    const auto id = static_cast<std::size_t>(parse_integer(rowid_in(line)).value_or(-1));
    matches.push_back(id < by_rowid.size() && by_rowid[id]);
  }
  return matches;
}

std::string_view TableVersions::rowid_in(std::string_view line) {
  return line.substr(line.rfind('\t') + 1);
}

std::string_view TableVersions::fields_in(std::string_view line) {
  return line.substr(0, line.rfind('\t'));
}

}  // namespace agents::engines::duckdb
