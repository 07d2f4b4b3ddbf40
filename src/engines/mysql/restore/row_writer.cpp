#include "engines/mysql/restore/row_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/row_format.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::mysql {
namespace {

using rows::MultisetDifference;
using rows::Side;

constexpr std::size_t kStatementBytes = std::size_t{512} << 10U;
constexpr std::size_t kKeysInAStatement = 500;
// Without a key each deletion scans the table, so beyond this it is faster to write all rows.
constexpr std::size_t kMaxKeylessDeletions = 100;
constexpr std::size_t kBytesAroundAStatement = 1024;

// Joins rows into few statements.
class Batch {
 public:
  Batch(Link& link, const RowFormat& format, std::string opening, std::string_view separator,
        std::size_t max_rows)
      : link_(link),
        format_(format),
        opening_(std::move(opening)),
        separator_(separator),
        max_rows_(max_rows) {}

  Result<void> add(std::string_view row) {
    if (rows_ == max_rows_ || sql_.size() + row.size() > kStatementBytes) TRY(flush());
    sql_.append(rows_++ == 0 ? opening_ : separator_).append(row);
    return {};
  }

  Result<void> flush() {
    if (rows_ == 0) return {};
    TRY(link_.run(sql_));
    all_found_ = all_found_ && link_.affected_rows() == rows_;
    TRY(link_.check_warnings(format_.write_warnings()));
    sql_.clear();
    rows_ = 0;
    return {};
  }

  bool all_found() const { return all_found_; }

 private:
  Link& link_;
  const RowFormat& format_;
  std::string opening_;
  std::string_view separator_;
  std::size_t max_rows_;
  std::string sql_;
  std::size_t rows_ = 0;
  bool all_found_ = true;
};

// False if the rows are too many to find without a key, or if one was not found.
Result<bool> delete_unmatched(Link& link, const RowFormat& format, MultisetDifference& unmatched,
                              const Job& job) {
  Batch batch(link, format, format.delete_opening(), " OR ",
              format.has_key() ? kKeysInAStatement : 1);
  std::vector<std::string> keyless;
  const auto take = [&](std::string_view line) -> Result<void> {
    if (keyless.size() > kMaxKeylessDeletions) return {};
    std::string match;
    format.append_match(match, line);
    if (format.has_key()) return batch.add(match);
    keyless.push_back(match + " LIMIT 1");
    if (match.size() > kStatementBytes) keyless.resize(kMaxKeylessDeletions + 1);
    return {};
  };
  TRY(unmatched.for_each(Side::kBefore, take, job));
  if (keyless.size() > kMaxKeylessDeletions) return false;
  for (const std::string& match : keyless) TRY(batch.add(match));
  TRY(batch.flush());
  return batch.all_found();
}

// Inserts each row under its own time zone.
class Inserter {
 public:
  Inserter(Link& link, const RowFormat& format, std::size_t packet_limit)
      : link_(link),
        format_(format),
        room_(packet_limit - std::min(packet_limit / 2, opening_.size() + kBytesAroundAStatement)),
        batch_(link, format, opening_, ",", SIZE_MAX) {}

  Result<void> add(std::string_view line) {
    std::string values;
    format_.append_values(values, line);
    const std::string_view zone = format_.zone_of(line);
    if (values.size() > room_) return add_long_row(line);
    if (zone == kUtc) return batch_.add(values);
    std::vector<std::string>& rows = elsewhere_[std::string(zone)];
    elsewhere_bytes_ += values.size();
    rows.push_back(std::move(values));
    return elsewhere_bytes_ < kStatementBytes ? Result<void>() : flush();
  }

  Result<void> flush() {
    TRY(batch_.flush());
    for (const auto& [zone, rows] : std::exchange(elsewhere_, {})) TRY(write_under(zone, rows));
    elsewhere_bytes_ = 0;
    return {};
  }

 private:
  Result<void> write_under(std::string_view zone, const std::vector<std::string>& rows) {
    TRY(link_.run("SET time_zone = " + text_literal(zone)));
    for (const std::string& row : rows) TRY(batch_.add(row));
    TRY(batch_.flush());
    return link_.run("SET time_zone = " + text_literal(kUtc));
  }

  // No statement can hold it, so its long values are put together in variables.
  Result<void> add_long_row(std::string_view line) {
    TRY(flush());
    std::vector<std::string> statements;
    std::string values;
    std::size_t variables = 0;
    format_.append_values(values, line, [&](const ColumnFormat& column, std::string_view value) {
      std::string variable;
      if (value.size() < kBytesAroundAStatement) return variable;
      for (const std::string& slice : column.slices(value, room_ / 2)) {
        const bool is_first = variable.empty();
        if (is_first) variable = fmt::format("@long{}", ++variables);
        statements.push_back(is_first ? fmt::format("SET {} = {}", variable, slice)
                                      : fmt::format("SET {0} = CONCAT({0}, {1})", variable, slice));
      }
      return variable;
    });
    if (values.size() > room_) {
      return fail(ErrorCode::kUnsupported, "a row is too long for the server", {},
                  "raise its max_allowed_packet above " + human_size(values.size()));
    }
    for (const std::string& statement : statements) {
      TRY(link_.run(statement));
      TRY(link_.check_warnings());
    }
    return write_under(format_.zone_of(line), {std::move(values)});
  }

  Link& link_;
  const RowFormat& format_;
  std::string opening_ = format_.insert_opening();
  std::size_t room_;
  Batch batch_;
  std::map<std::string, std::vector<std::string>> elsewhere_;  // The rows that are not for UTC.
  std::size_t elsewhere_bytes_ = 0;
};

Result<void> write_surplus(Link& link, const RowFormat& format,
                           std::span<const rows::Piece> present, const rows::Table& target,
                           const Job& job) {
  MultisetDifference unmatched = TRY(MultisetDifference::between(present, target.pieces, job));
  if (!TRY(delete_unmatched(link, format, unmatched, job))) {
    TRY(link.run(format.delete_opening() + "TRUE"));
    unmatched = TRY(MultisetDifference::between({}, target.pieces, job));
  }
  const std::string packet = TRY(link.value("SELECT @@max_allowed_packet"));
  Inserter inserter(link, format, static_cast<std::size_t>(parse_integer(packet).value_or(0)));
  const auto take = [&](std::string_view line) {
    job.context.advance(line.size());
    return inserter.add(line);
  };
  TRY(unmatched.for_each(Side::kAfter, take, job));
  return inserter.flush();
}

Result<void> verify(Link& link, const RowFormat& format, const rows::Table& target) {
  rows::RowSum sum;
  TRY(format.scan(link, [&](std::string_view line) {
    sum.add(line);
    return Result<void>();
  }));
  if (sum == target.sum()) return {};
  return fail(ErrorCode::kDamaged, "its rows do not read back as they were written");
}

}  // namespace

Result<void> check_rows(std::span<const rows::Piece> present, const rows::Table& target,
                        const Job& job) {
  MultisetDifference unmatched = TRY(MultisetDifference::between(
      target.key.empty() ? present.first(0) : present, target.pieces, job));
  return unmatched.for_each(
      Side::kAfter, [](std::string_view /*line*/) { return Result<void>(); }, job);
}

Result<void> rewrite_rows(Link& link, const std::string& table,
                          std::span<const rows::Piece> present, const rows::Table& target,
                          const Job& job) {
  const RowFormat format = TRY(RowFormat::read(link, table));
  if (format.table().columns.size() != target.columns.size()) {
    return fail(ErrorCode::kDamaged, "its columns are not those of the checkpoint");
  }
  TRY(write_surplus(link, format, present, target, job));
  return verify(link, format, target);
}

}  // namespace agents::engines::mysql
