#include "engines/mysql/merge/fit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/charset.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "rows/merge/table_source.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kBytesToTryAtOnce = std::size_t{256} << 10U;

Conflict misfit(const rows::Table& table, std::size_t column, std::string_view line,
                std::string reason) {
  const std::vector<std::string_view> fields = split(line, '\t');
  Conflict conflict{.kind = Conflict::Kind::kConstraint,
                    .object = table.name,
                    .column = table.columns[column].name,
                    .reason = std::move(reason)};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (table.key.empty() || std::ranges::count(table.key, i) > 0)
      conflict.key.push_back(cell_of(table.columns[i], fields[i]));
  }
  return conflict;
}

Result<bool> reads_back(ScratchTable& scratch, const Projection& project,
                        std::span<const std::string> lines) {
  std::vector<std::string> values;
  std::ranges::transform(lines, std::back_inserter(values), std::cref(project));
  TRY(scratch.clear());
  Result<void> written;
  for (const std::string& value : values) {
    if (written) written = scratch.add(value);
  }
  if (written) written = scratch.flush();
  if (written) return TRY(scratch.lines()) == values;
  return is_refusal(written.error()) ? Result<bool>(false) : Failure(written.error());
}

}  // namespace

Result<void> check_fit(Link& link, const TableParts& parts, const rows::Table& table,
                       const std::string& column, Merge& merge, const Job& job) {
  const auto scratch = TRY(ScratchTable::like(link, parts, table, {column}));
  const Projection project(table, scratch->columns());
  const std::size_t place = places_in(table, {column}).at(0);
  std::size_t misfits = 0;
  const std::function<Result<void>(std::span<const std::string>)> try_rows =
      [&](std::span<const std::string> lines) -> Result<void> {
    if (lines.empty() || misfits >= Conflicts::kMaxListed) return {};
    if (TRY(reads_back(*scratch, project, lines))) return {};
    if (lines.size() > 1) {
      TRY(try_rows(lines.first(lines.size() / 2)));
      return try_rows(lines.subspan(lines.size() / 2));
    }
    ++misfits;
    merge.block(misfit(table, place, lines[0],
                       "its value does not fit the type " + table.columns[place].type));
    return {};
  };
  std::vector<std::string> waiting;
  std::size_t bytes = 0;
  const auto take = [&](std::string_view line) {
    bytes += waiting.emplace_back(line).size();
    if (bytes < kBytesToTryAtOnce) return Result<void>();
    bytes = 0;
    return try_rows(std::exchange(waiting, {}));
  };
  TRY(rows::read_pieces(table.pieces, take, job));
  return try_rows(waiting);
}

Result<void> check_nulls(const TableParts& parts, const rows::Table& table,
                         const rows::Table* present, Merge& merge, const Job& job) {
  std::vector<std::size_t> required;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const TableParts::Column* column = parts.column(table.columns[i].name);
    if (column != nullptr && !column->nullable) required.push_back(i);
  }
  const auto look = [&](std::string_view line) {
    if (!contains(line, rows::kNullField)) return Result<void>();
    const std::vector<std::string_view> fields = split(line, '\t');
    for (const std::size_t i : required) {
      if (fields.at(i) != rows::kNullField) continue;
      merge.block(misfit(table, i, line, "NOT NULL: the row would have no value in this column"));
    }
    return Result<void>();
  };
  if (present == nullptr) return rows::read_pieces(table.pieces, look, job);
  return TRY(rows::MultisetDifference::between(present->pieces, table.pieces, job, {}, 0))
      .for_each(rows::Side::kAfter, look, job);
}

Cell cell_of(const rows::Column& column, std::string_view field) {
  std::optional<std::string> text = rows::decode_field(field);
  if (!text) return {column.name, {}};
  if (!column.charset.empty()) text = convert_to_utf8(*text, column.charset).value_or(*text);
  return {column.name, rows::to_value(column.kind, *text)};
}

}  // namespace agents::engines::mysql
