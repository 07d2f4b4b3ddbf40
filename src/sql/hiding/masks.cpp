#include "sql/hiding/masks.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace agents::sql {
namespace {

std::string masked_rows(const Relation& table, std::string_view as_written,
                        const Dialect& dialect) {
  std::vector<std::string> items;
  items.reserve(table.columns.size());
  for (const std::string& column : table.columns) {
    const bool is_hidden = table.hidden.contains(folded(column));
    items.push_back((is_hidden ? quote(kMask) + " AS " : "") + dialect.quote(column));
  }
  return fmt::format("(SELECT {} FROM {})", join(items, ", "), as_written);
}

}  // namespace

std::string with_masks(std::string_view text, const Outline& sql, const Uses& uses,
                       const Dialect& dialect) {
  std::string masked;
  const auto* done = text.begin();
  for (const auto& [mention, table] : uses.references) {
    const std::size_t before = mention->first - 1;
    const bool is_source = mention->role == Mention::Role::kSource;
    if (!is_source && !sql.is(before, "TABLE SUMMARIZE")) continue;
    const std::size_t first = sql.is(before, "ONLY") ? before : mention->first;
    const std::string_view name = text_between(sql.tokens[first], sql.tokens[mention->last]);
    const bool is_query = sql.is(before, "TABLE");
    masked.append(done, is_query ? sql.tokens[before].text.begin() : name.begin());
    masked += (is_query ? "SELECT * FROM " : " ") + masked_rows(*table, name, dialect) + " ";
    if (is_query || (is_source && !mention->has_alias)) {
      masked += fmt::format("AS {} ", sql.tokens[mention->last].text);
    }
    done = name.end();
  }
  return masked.append(done, text.end());
}

}  // namespace agents::sql
