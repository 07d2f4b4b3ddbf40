#include "engines/mysql/checkpoint/row_format.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/json_values.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kTablesInAQuery = 1000;

// For a character that another set lacks, in which case the bytes are stored.
constexpr unsigned kCannotConvertString = 3854;  // MySQL's.
constexpr std::array<unsigned, 3> kConversionWarnings = {
    ER_INVALID_CHARACTER_STRING, ER_CANNOT_CONVERT_CHARACTER, kCannotConvertString};

// What an expression of the table gave when the row was first written, and gives again.
constexpr std::array<unsigned, 6> kExpressionWarnings = {
    ER_WARN_DATA_OUT_OF_RANGE,          WARN_DATA_TRUNCATED,
    ER_TRUNCATED_WRONG_VALUE,           ER_DIVISION_BY_ZERO,
    ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, ER_WRONG_VALUE_FOR_TYPE};

bool is_timestamp(std::string_view type) {
  return type.starts_with("timestamp");
}

}  // namespace

RowFormat::RowFormat(std::string name, std::string_view create_table,
                     std::span<const ColumnInfo> columns)
    : name_(std::move(name)), zone_(ZoneProbe::of(name_, create_table).selection) {
  const auto has = [&](const char* words) { return contains(create_table, words); };
  if (has(" GENERATED ALWAYS AS ") || has(" CHECK (") || has(" ((") || has(",(")) {
    write_warnings_.assign(kExpressionWarnings.begin(), kExpressionWarnings.end());
  }
  // Only an invalid label gives the value that an ENUM has for one.
  if (has("` enum(")) write_warnings_.push_back(WARN_DATA_TRUNCATED);
  for (const ColumnInfo& column : columns) {
    if (contains(to_lower(column.extra), "on update")) stamped_.insert(columns_.size());
    columns_.emplace_back(column);
  }
  // A row without a key is found by the values that a scan gives.
  if (std::ranges::any_of(columns_, &ColumnFormat::is_converted)) {
    std::ranges::copy(kConversionWarnings, std::back_inserter(write_warnings_));
  }
}

RowFormat RowFormat::of(const rows::Table& table, std::string_view create_table) {
  const TableParts parts = TableParts::of(create_table);
  std::vector<ColumnInfo> columns;
  for (const rows::Column& stored : table.columns) {
    const TableParts::Column* column = parts.column(stored.name);
    if (column == nullptr) continue;
    columns.push_back({.name = stored.name,
                       .type = stored.type,
                       .extra = column->stamped ? "on update" : "",
                       .character_set = column->character_set});
  }
  RowFormat format(table.name, create_table, columns);
  format.key_ = table.key;
  if (!has_zone_column(table)) format.zone_.clear();
  return format;
}

Result<RowFormat> RowFormat::read(Link& link, const std::string& table,
                                  const std::set<std::string>& omitted) {
  std::vector<ColumnInfo> columns = TRY(read_columns(link, table));
  Definition shown{.name = table};
  TRY(show(link, shown));
  std::erase_if(columns, [&](const ColumnInfo& column) { return omitted.contains(column.name); });
  RowFormat format = with_key(shown, std::move(columns), TRY(read_indexes(link, table)));
  if (!omitted.empty()) format.write_warnings_.push_back(ER_NO_DEFAULT_FOR_FIELD);
  return format;
}

Result<std::vector<RowFormat>> RowFormat::read_all(Link& link,
                                                   std::span<const Definition* const> tables) {
  std::vector<RowFormat> formats;
  formats.reserve(tables.size());
  while (!tables.empty()) {
    const auto batch = tables.first(std::min(tables.size(), kTablesInAQuery));
    tables = tables.subspan(batch.size());
    std::vector<std::string> names;
    names.reserve(batch.size());
    for (const Definition* table : batch) names.push_back(table->name);
    auto columns = TRY(read_columns_by_table(link, names));
    auto indexes = TRY(read_indexes_by_table(link, names));
    for (const Definition* table : batch) {
      // A table that cannot be opened is left out of the lists, and its own query says why.
      const auto own = columns.find(table->name);
      formats.push_back(own == columns.end()
                            ? TRY(read(link, table->name))
                            : with_key(*table, std::move(own->second), indexes[table->name]));
    }
  }
  return formats;
}

RowFormat RowFormat::with_key(const Definition& table, std::vector<ColumnInfo> columns,
                              std::span<const IndexInfo> indexes) {
  std::erase_if(columns, [](const ColumnInfo& column) { return column.generated; });
  RowFormat format(table.name, table.text, columns);
  for (const IndexInfo& index : indexes) {
    std::vector<std::size_t> key;
    for (const std::string& name : index.columns) {
      const auto found = std::ranges::find(columns, name, &ColumnInfo::name);
      if (found == columns.end() || found->nullable) break;
      key.push_back(static_cast<std::size_t>(found - columns.begin()));
    }
    if (!index.unique || key.size() != index.columns.size()) continue;
    format.key_ = std::move(key);
    break;
  }
  return format;
}

rows::Table RowFormat::table() const {
  rows::Table table{.name = name_, .key = key_};
  for (const ColumnFormat& column : columns_) table.columns.push_back(column.stored());
  if (!zone_.empty()) table.columns.push_back({std::string(ZoneProbe::kColumn), "text"});
  return table;
}

const ColumnFormat* RowFormat::column(std::string_view name) const {
  const auto found = std::ranges::find_if(columns_, [&](const ColumnFormat& each) {
    return equals_ignoring_case(each.stored().name, name);
  });
  return found == columns_.end() ? nullptr : &*found;
}

Result<void> RowFormat::scan(Link& link, const rows::LineSink& sink) const {
  std::vector<std::string> selections;
  std::vector<unsigned> expected;
  for (const ColumnFormat& column : columns_) {
    selections.push_back(column.selection());
    if (!column.json_types().empty()) selections.push_back(column.json_types());
    if (column.is_converted())
      expected.assign(kConversionWarnings.begin(), kConversionWarnings.end());
  }
  if (!zone_.empty()) {
    selections.push_back(zone_);
    std::ranges::copy(kExpressionWarnings, std::back_inserter(expected));
  }
  if (selections.empty()) selections.emplace_back("''");
  std::string line;
  const auto take = [&](Fields fields) -> Result<void> {
    line.clear();
    auto field = fields.begin();
    for (const ColumnFormat& column : columns_) {
      if (*field && column.is_cut_off(**field)) {
        return fail(ErrorCode::kUnsupported,
                    "a value of " + quote(column.stored().name) + " is too long for the server", {},
                    "raise its max_allowed_packet");
      }
      rows::append_field(line, *field++);
      const std::string_view types = column.json_types().empty() ? "" : (field++)->value_or("");
      if (!types.empty()) rows::append_field(line, fmt::format("{}{}", kJsonTypesMark, types));
      line += '\t';
    }
    if (!zone_.empty()) {
      rows::append_field(line, *field);
    } else if (!line.empty()) {
      line.pop_back();
    }
    return sink(line);
  };
  TRY(link.for_each(fmt::format("SELECT {} FROM {}", join(selections, ", "), quote_name(name_)),
                    take));
  return link.check_warnings(expected);
}

std::string_view RowFormat::zone_of(std::string_view line) const {
  if (zone_.empty()) return kUtc;
  const std::string_view zone = line.substr(line.rfind('\t') + 1);
  return zone.find_first_of("+-") == 0 ? zone : kUtc;
}

std::string RowFormat::insert_opening() const {
  std::vector<std::string> names;
  names.reserve(columns_.size());
  for (const ColumnFormat& column : columns_) names.push_back(quote_name(column.stored().name));
  return fmt::format("INSERT INTO {} ({}) VALUES ", quote_name(name_), join(names, ", "));
}

std::string RowFormat::update_opening() const {
  return "UPDATE " + quote_name(name_) + " SET ";
}

std::string RowFormat::delete_opening() const {
  return "DELETE FROM " + quote_name(name_) + " WHERE ";
}

std::vector<std::string> RowFormat::values_of(std::string_view line,
                                              std::vector<std::string> values) const {
  const std::vector<std::string_view> fields = split(line, '\t');
  const bool in_utc = zone_of(line) == kUtc;
  values.resize(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!values[i].empty()) continue;
    const std::optional<std::string> value = rows::decode_field(fields.at(i));
    columns_[i].append_literal(values[i], value);
    if (!in_utc && is_timestamp(columns_[i].stored().type) && value && !value->starts_with("0000"))
      values[i] = "CONVERT_TZ(" + values[i] + ", '+00:00', @@time_zone)";
  }
  return values;
}

// A column with ON UPDATE moves unless it is given a value. What depends on the time zone is only
// computed anew if the columns behind it are set.
std::vector<std::size_t> RowFormat::columns_to_set(std::string_view before,
                                                   std::string_view after) const {
  const std::vector<std::string_view> old_fields = split(before, '\t');
  const std::vector<std::string_view> new_fields = split(after, '\t');
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (old_fields.at(i) != new_fields.at(i) || stamped_.contains(i) || !zone_.empty())
      places.push_back(i);
  }
  return places;
}

std::string RowFormat::key_match(std::span<const std::string> values) const {
  std::vector<std::string> parts;
  parts.reserve(key_.size());
  for (const std::size_t i : key_) {
    parts.push_back(quote_name(columns_[i].stored().name) + " = " + values[i]);
  }
  return join(parts, " AND ");
}

std::string RowFormat::match_of(std::string_view line) const {
  const std::vector<std::string_view> fields = split(line, '\t');
  if (has_key()) {
    std::vector<std::string> values(columns_.size());
    for (const std::size_t i : key_)
      columns_[i].append_literal(values[i], rows::decode_field(fields.at(i)));
    return key_match(values);
  }
  std::string sql = "TRUE";
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    sql += " AND ";
    columns_[i].append_exact_match(sql, rows::decode_field(fields.at(i)));
  }
  if (zone_.empty()) return sql;
  const std::optional<std::string> zone = rows::decode_field(fields.back());
  return sql +
         fmt::format(" AND CAST({} AS BINARY) <=> {}", zone_, zone ? text_literal(*zone) : "NULL");
}

Result<void> scan_lines(Link& link, std::string_view query, const rows::LineSink& sink) {
  std::string line;
  return link.for_each(query, [&](Fields fields) {
    line.clear();
    for (const auto& field : fields) {
      rows::append_field(line, field);
      line += '\t';
    }
    line.pop_back();
    return sink(line);
  });
}

}  // namespace agents::engines::mysql
