#include "rows/dropped_column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "base/value_text.hpp"

namespace agents::rows {
namespace {

constexpr std::size_t kMaxDroppedValueWidth = 200;
constexpr std::string_view kBeforeDroppedValue = " was ";
constexpr std::string_view kColumn = "column ";
constexpr std::string_view kDropped = " dropped";
constexpr std::string_view kWith = ", with ";

std::string spell_dropped(const Value& value) {
  return shorten(printable(to_quoted_text(value)), kMaxDroppedValueWidth);
}

}  // namespace

void describe_values(const DroppedColumn& column, std::vector<std::string>& details) {
  const std::string dropped = fmt::format("{}{}{}", kColumn, column.name, kDropped);
  std::vector<std::string> lines = {dropped + std::string(kWith) +
                                    count_of(column.values, "value")};
  for (const Row& row : column.first_rows) {
    std::vector<std::string> key(column.key.size());
    for (std::size_t i = 0; i < key.size(); ++i) {
      key[i] = column.key[i] + "=" + spell_dropped(row[i]);
    }
    lines.push_back(fmt::format("{}{}{}{}{}", column.name, kBeforeDroppedValue,
                                spell_dropped(row.back()), key.empty() ? "" : " at ",
                                join(key, ", ")));
  }
  if (const std::size_t shown = column.first_rows.size(); shown > 0 && shown < column.values) {
    lines.push_back("… " + count_of(column.values - shown, "more value"));
  }
  auto place = std::ranges::find(details, dropped);
  if (place != details.end()) place = details.erase(place);
  details.insert(place, lines.begin(), lines.end());
}

std::vector<DroppedColumn> dropped_columns_in(const std::vector<std::string>& details) {
  std::vector<DroppedColumn> columns;
  for (const std::string& line : details) {
    const std::size_t end = line.rfind(kDropped);
    if (!line.starts_with(kColumn) || end == std::string::npos || end < kColumn.size()) continue;
    std::string count = line.substr(end + kDropped.size());
    if (!count.empty() && !count.starts_with(kWith)) continue;
    std::erase_if(count, std::not_fn(is_digit));
    columns.push_back({.name = line.substr(kColumn.size(), end - kColumn.size()),
                       .values = static_cast<std::uint64_t>(parse_integer(count).value_or(0))});
  }
  return columns;
}

bool may_show_dropped_value(std::string_view detail) {
  return contains(detail, kBeforeDroppedValue);
}

}  // namespace agents::rows
