#include "rows/dropped_column.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::rows {
namespace {

constexpr std::size_t kMaxDroppedValueWidth = 200;

// Text is quoted, so that '2' does not pass for 2.
std::string spell_dropped(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return shorten(printable(text != nullptr && is_utf8(*text) ? quote(*text) : to_text(value)),
                 kMaxDroppedValueWidth);
}

}  // namespace

void describe_values(const DroppedColumn& column, std::vector<std::string>& details) {
  const std::string dropped = fmt::format("column {} dropped", column.name);
  std::vector<std::string> lines = {dropped + ", with " + count_of(column.values, "value")};
  for (const Row& row : column.first_rows) {
    std::vector<std::string> key(column.key.size());
    for (std::size_t i = 0; i < key.size(); ++i) {
      key[i] = column.key[i] + "=" + spell_dropped(row[i]);
    }
    lines.push_back(fmt::format("{} was {}{}{}", column.name, spell_dropped(row.back()),
                                key.empty() ? "" : " at ", join(key, ", ")));
  }
  if (const std::size_t shown = column.first_rows.size(); shown > 0 && shown < column.values) {
    lines.push_back("… " + count_of(column.values - shown, "more value"));
  }
  auto place = std::ranges::find(details, dropped);
  if (place != details.end()) place = details.erase(place);
  details.insert(place, lines.begin(), lines.end());
}

}  // namespace agents::rows
