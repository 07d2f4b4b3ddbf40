#include "engines/mysql/checkpoint/projection.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"

namespace agents::engines::mysql {

Projection::Projection(const rows::Table& from, const std::vector<rows::Column>& to) {
  for (const rows::Column& column : to) {
    const std::vector<std::size_t> place = places_in(from, {column.name});
    places_.push_back(place.empty() ? SIZE_MAX : place[0]);
  }
}

std::string Projection::operator()(std::string_view line) const {
  const std::vector<std::string_view> fields = split(line, '\t');
  std::string kept;
  for (const std::size_t place : places_) {
    kept.append(place < fields.size() ? fields[place] : "\\N").push_back('\t');
  }
  if (!kept.empty()) kept.pop_back();
  return kept;
}

Result<rows::Table> projected(const rows::Table& table, std::vector<rows::Column> columns,
                              std::span<const rows::Piece> previous, const Job& job) {
  if (std::ranges::equal(columns, table.columns, {}, &rows::Column::name, &rows::Column::name))
    return table;
  const Projection project(table, columns);
  rows::Table result{.name = table.name, .columns = std::move(columns)};
  result.key = places_in(result, table.key_names());
  const auto scan = [&](const rows::LineSink& sink) {
    return rows::read_pieces(
        table.pieces, [&](std::string_view line) { return sink(project(line)); }, job);
  };
  result.pieces = TRY(store_rows(scan, previous, job));
  return result;
}

std::vector<std::size_t> places_in(const rows::Table& table,
                                   const std::vector<std::string>& names) {
  std::vector<std::size_t> places;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(table.columns, name, &rows::Column::name);
    if (found == table.columns.end()) return {};
    places.push_back(static_cast<std::size_t>(found - table.columns.begin()));
  }
  return places;
}

}  // namespace agents::engines::mysql
