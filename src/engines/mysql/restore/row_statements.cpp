#include "engines/mysql/restore/row_statements.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/long_values.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kStatementBytes = std::size_t{512} << 10U;
constexpr std::size_t kBytesAroundAStatement = 1024;
constexpr std::size_t kSlices = 8;  // The server copies what it has for each further one.
constexpr std::size_t kBytesAroundAValue = 16;
constexpr std::size_t kKeysInADeletion = 500;
// The server tries the cases of an UPDATE one by one.
constexpr std::size_t kKeysInAnUpdate = 100;
// Without a key each deletion scans the table, so beyond this it is faster to write all rows.
constexpr std::size_t kMaxKeylessDeletions = 100;

std::size_t bytes_of(std::span<const std::string> values) {
  std::size_t bytes = 0;
  for (const std::string& value : values) bytes += value.size() + 1;
  return bytes;
}

}  // namespace

Result<RowChannel> RowChannel::open(Link& link, const RowFormat& format, Watch watch) {
  const std::string packet = TRY(link.value("SELECT @@max_allowed_packet"));
  const auto limit = static_cast<std::size_t>(parse_integer(packet).value_or(0));
  const std::size_t around = (2 * format.insert_opening().size()) + kBytesAroundAStatement;
  return RowChannel(link, format, std::move(watch), limit - std::min(limit / 2, around));
}

std::size_t RowChannel::batch_bytes() const {
  return std::min(room_, kStatementBytes);
}

Result<std::vector<std::string>> RowChannel::values_of(std::string_view line,
                                                       bool& uses_variables) const {
  std::vector<std::string> values;
  if (line.size() < rows::kHugeRowBytes) {  // Else slices take less memory, even if it fits.
    values = format_.values_of(line);
    uses_variables = bytes_of(values) > room_;
    if (!uses_variables) return values;
  }
  uses_variables = true;
  values = format_.values_of(line, TRY(send_ahead(line)));
  if (bytes_of(values) <= room_) return values;
  return fail(ErrorCode::kUnsupported, "a row is too long for the server", {},
              "raise its max_allowed_packet above " + human_size(bytes_of(values)));
}

// For each column, the variable that now holds its value, if any.
Result<std::vector<std::string>> RowChannel::send_ahead(std::string_view line) const {
  const std::vector<std::string_view> fields = split(line, '\t');
  std::vector<std::string> variables(format_.columns().size());
  for (std::size_t i = 0; i < variables.size(); ++i) {
    // A variable has a collation of its own, so a key cannot be looked up by it.
    const bool is_in_key = std::ranges::count(format_.key(), i) > 0;
    const std::size_t size = fields.at(i).size();
    const ColumnFormat& column = format_.columns()[i];
    if (size < (is_in_key ? room_ / 4 : kBytesAroundAStatement) || !column.can_be_sliced())
      continue;
    const std::size_t slice_bytes =
        std::min(room_ / 2, std::max(rows::kHugeRowBytes, size / kSlices));
    std::string& variable = variables[i];
    TRY(column.for_each_slice(fields[i], slice_bytes, [&](std::string_view slice) -> Result<void> {
      const bool is_first = variable.empty();
      variable = fmt::format("@long{}", i);
      TRY(link_.run(is_first ? fmt::format("SET {} = {}", variable, slice)
                             : fmt::format("SET {0} = CONCAT({0}, {1})", variable, slice)));
      return link_.check_warnings();
    }));
  }
  return variables;
}

Result<std::uint64_t> RowChannel::run(std::string_view sql, std::string_view zone) const {
  if (watch_) TRY(watch_(sql.substr(0, sql.find(' '))));
  if (zone != kUtc) TRY(link_.run("SET time_zone = " + text_literal(zone)));
  TRY(link_.run(sql));
  const std::uint64_t changed = link_.affected_rows();
  TRY(link_.check_warnings(format_.write_warnings()));
  if (zone != kUtc) TRY(link_.run("SET time_zone = " + text_literal(kUtc)));
  return changed;
}

Result<void> Deleter::add(std::string_view line) {
  if (!finds_all_) return {};
  std::string match = channel_.format().match_of(line);
  if (!channel_.format().has_key()) {
    finds_all_ = matches_.size() < kMaxKeylessDeletions && match.size() <= channel_.batch_bytes();
  } else if (matches_.size() == kKeysInADeletion ||
             bytes_ + match.size() > channel_.batch_bytes()) {
    TRY(flush());
  }
  bytes_ += match.size() + kBytesAroundAValue;
  matches_.push_back(std::move(match));
  return {};
}

Result<bool> Deleter::flush() {
  const std::vector<std::string> matches = std::exchange(matches_, {});
  bytes_ = 0;
  if (matches.empty() || !finds_all_) return finds_all_;
  const std::string opening = channel_.format().delete_opening();
  std::uint64_t deleted = 0;
  if (channel_.format().has_key()) {
    deleted = TRY(channel_.run(opening + join(matches, " OR ")));
  } else {
    for (const std::string& match : matches)
      deleted += TRY(channel_.run(opening + match + " LIMIT 1"));
  }
  finds_all_ = deleted == matches.size();
  return finds_all_;
}

Result<void> Inserter::add(std::string_view line) {
  bool uses_variables = false;
  const std::vector<std::string> values = TRY(channel_.values_of(line, uses_variables));
  const std::size_t bytes = bytes_of(values) + 2;
  if (bytes_ + bytes > channel_.batch_bytes()) TRY(flush());
  bytes_ += bytes;
  std::string& sql = statements_[std::string(channel_.format().zone_of(line))];
  sql.append(sql.empty() ? channel_.format().insert_opening() : ",").push_back('(');
  sql.append(join(values, ",")).push_back(')');
  return uses_variables ? flush() : Result<void>();
}

Result<void> Inserter::flush() {
  bytes_ = 0;
  for (const auto& [zone, sql] : std::exchange(statements_, {})) TRY(channel_.run(sql, zone));
  return {};
}

Result<void> Updater::add(const RowUpdate& update) {
  const auto& [before, after, line] = update;
  const RowFormat& format = channel_.format();
  const Columns columns = format.columns_to_set(before, after);
  bool goes_alone = false;
  std::vector<std::string> values = TRY(channel_.values_of(line, goes_alone));
  Row row{.line = std::string(after), .match = format.key_match(values)};
  for (const std::size_t i : columns) {
    // Among the cases of one column, raw bytes would make bytes of the others' text too.
    goes_alone |= format.columns()[i].is_converted() && values[i].starts_with("_binary");
    row.values.push_back(std::move(values[i]));
  }
  if (goes_alone || format.zone_of(after) != kUtc) return write(columns, {&row, 1});
  const std::size_t bytes = after.size() + bytes_of(row.values) +
                            ((columns.size() + 1) * (row.match.size() + kBytesAroundAValue));
  if (bytes_ + bytes > channel_.batch_bytes()) TRY(flush());
  bytes_ += bytes;
  std::vector<Row>& group = groups_[columns];
  group.push_back(std::move(row));
  return group.size() < kKeysInAnUpdate ? Result<void>() : flush();
}

Result<void> Updater::flush() {
  bytes_ = 0;
  for (const auto& [columns, group] : std::exchange(groups_, {})) TRY(write(columns, group));
  return {};
}

Result<void> Updater::write(const Columns& columns, std::span<const Row> group) {
  Link& link = channel_.link();
  const auto written =
      channel_.run(statement_for(columns, group), channel_.format().zone_of(group[0].line));
  if (written) return {};
  if (link.error_number() != ER_DUP_ENTRY) return Failure(written.error());
  if (group.size() > 1) {
    for (const Row& row : group) TRY(write(columns, {&row, 1}));
    return {};
  }
  TRY(link.run("SET time_zone = " + text_literal(kUtc)));
  return displace_(group[0].line);
}

std::string Updater::statement_for(const Columns& columns, std::span<const Row> group) const {
  const RowFormat& format = channel_.format();
  std::string sql = format.update_opening();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (i > 0) sql += ", ";
    sql.append(quote_name(format.columns()[columns[i]].stored().name)).append(" = ");
    const std::string& first = group[0].values[i];
    if (std::ranges::all_of(group, [&](const Row& row) { return row.values[i] == first; })) {
      sql += first;
      continue;
    }
    sql += "CASE";
    for (const Row& row : group)
      sql.append(" WHEN ").append(row.match).append(" THEN ").append(row.values[i]);
    sql += " END";
  }
  for (const Row& row : group)
    sql.append(&row == group.data() ? " WHERE " : " OR ").append(row.match);
  return sql;
}

}  // namespace agents::engines::mysql
