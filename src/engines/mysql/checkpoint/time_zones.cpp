#include "engines/mysql/checkpoint/time_zones.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "agents/chunks.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {
namespace {

using Element = TableText::Element;
using Expression = std::span<const sql::Token>;

// The first that fits is stored, so their order is part of the format.
constexpr std::string_view kOffsets =
    "+00:00 +01:00 -01:00 +02:00 -02:00 +03:00 -03:00 +04:00 -04:00 +05:00 -05:00 +06:00 -06:00 "
    "+07:00 -07:00 +08:00 -08:00 +09:00 -09:00 +10:00 -10:00 +11:00 -11:00 +12:00 -12:00 +13:00 "
    "+05:30 +09:30 +10:30 +03:30 +04:30 +06:30 -03:30 -02:30 -09:30 +05:45 +08:45 +12:45";

std::string offset_rows() {
  std::vector<std::string> rows;
  for (const std::string_view offset : split(kOffsets, ' ')) {
    rows.push_back(
        fmt::format("SELECT {} AS `zone rank`, '{}' AS `zone offset`", rows.size(), offset));
  }
  return join(rows, " UNION ALL ");
}

class ProbeBuilder {
 public:
  ProbeBuilder(std::string_view table, std::string_view create_table)
      : table_(quote_name(table)), text_(create_table) {}

  ZoneProbe build() {
    add_timestamps();
    for (const Element& element : text_.elements()) {
      if (element.is_column()) add_column(element);
      if (element.tokens[0].is("PRIMARY")) identity_ = parts_of(element);
    }
    for (const Element& element : text_.elements()) {
      if (element.tokens[0].is_one_of("KEY UNIQUE")) add_index(element);
    }
    if (conditions_.empty()) return {};
    probe_.selection = fmt::format(
        "NULLIF(COALESCE((SELECT `zone offset` FROM ({}) AS offsets{} WHERE {}"
        " ORDER BY `zone rank` LIMIT 1), '{}'), '+00:00')",
        offset_rows(), laterals_, join(conditions_, " AND "), ZoneProbe::kUnknown);
    return std::move(probe_);
  }

 private:
  // Columns can only use those before them, or plain ones.
  void add_column(const Element& column) {
    const std::size_t generated = column.find("GENERATED");
    if (generated == column.tokens.size() || column.tokens[1].is("timestamp")) return;
    const Expression expression = column.through_group(generated + 3);
    if (!depends_on_zone(expression)) return;
    std::string value = shifted(expression);
    if (column.tokens[1].is_one_of("date datetime time decimal")) {
      const Expression type = column.tokens[2].is("(") ? column.through_group(1)
                                                       : Expression(column.tokens).subspan(1, 1);
      value = fmt::format("CAST({} AS {})", value, sql::text_between(type.front(), type.back()));
    }
    const std::string name = name_in(column.tokens[0]);
    if (column.find("STORED") == column.tokens.size()) {
      virtual_.insert(name);
    } else {
      conditions_.push_back(fmt::format("{} <=> {}", qualified(column.tokens[0]), value));
    }
    shifted_[name] = std::move(value);
  }

  void add_timestamps() {
    for (const Element& column : text_.elements()) {
      if (!column.is_column() || !column.tokens[1].is("timestamp")) continue;
      shifted_[name_in(column.tokens[0])] = fmt::format(
          "COALESCE(CONVERT_TZ({0}, '+00:00', `zone offset`), {0})", qualified(column.tokens[0]));
      identity_.push_back(Expression(column.tokens).first(1));  // Unless there is a key.
    }
  }

  // The index has the row's entry under the right values only.
  void add_index(const Element& index) {
    std::vector<Expression> parts = parts_of(index);
    while (!parts.empty() && !is_computed(parts.back())) parts.pop_back();
    const bool is_usable =
        std::min(index.find("INVISIBLE"), index.find("IGNORED")) == index.tokens.size();
    if (parts.empty() || !is_usable) return;
    const sql::Token& name = index.tokens[index.find("KEY") + 1];
    std::vector<std::string> matches;
    std::string unfindable = "FALSE";
    for (const Expression part : parts) {
      std::string value = part.size() == 1 ? shifted(part) : through_a_column(shifted(part));
      if (part.size() > 1) unfindable += " OR " + value + " IS NULL";
      matches.push_back(fmt::format("{} {} {}", sql::text_between(part.front(), part.back()),
                                    part.size() == 1 ? "<=>" : "=", value));
    }
    for (const Expression part : identity_) {
      matches.push_back(fmt::format("{} <=> {}", part[0].text, qualified(part[0])));
    }
    const std::string& alias = probe_.aliases.emplace_back(
        "probe_" + Digest::of(table_ + std::string(name.text)).hex().substr(0, 16));
    conditions_.push_back(
        fmt::format("({} OR (SELECT 1 FROM {} AS {} FORCE INDEX ({}) WHERE {} LIMIT 1))",
                    unfindable, table_, alias, name.text, join(matches, " AND ")));
  }

  // Given an expression instead, MySQL would test the entry that it finds against the row, in UTC.
  std::string through_a_column(const std::string& value) {
    const std::string name = fmt::format("`zone value {}`", ++lateral_count_);
    laterals_ += fmt::format(", LATERAL (SELECT {} AS {} LIMIT 1) AS {}", value, name, name);
    return name;
  }

  // Each is a column's name, or an expression in parentheses.
  static std::vector<Expression> parts_of(const Element& index) {
    std::vector<Expression> parts;
    const std::size_t first = index.find("(");
    const std::size_t end = first + index.through_group(first).size();
    for (std::size_t at = first; at + 1 < end;) {
      const bool starts_part = at == first || index.tokens[at].is(",");
      const Expression next = index.tokens[++at].is("(") ? index.through_group(at)
                                                         : Expression(index.tokens).subspan(at, 1);
      if (starts_part) parts.push_back(next);
      at += next.size() - 1;
    }
    return parts;
  }

  bool is_computed(Expression part) const {
    if (part.size() == 1) return virtual_.contains(name_in(part[0]));
    return depends_on_zone(part) &&
           std::ranges::none_of(part, [](const sql::Token& token) { return token.is("array"); });
  }

  bool depends_on_zone(Expression expression) const {
    return std::ranges::any_of(expression, [&](const sql::Token& token) {
      return token.kind == sql::Token::Kind::kQuotedName && shifted_.contains(name_in(token));
    });
  }

  // Its value for a writer at the offset that is being tried.
  std::string shifted(Expression expression) const {
    std::string text;
    const char* copied = expression.front().text.data();
    for (const sql::Token& token : expression) {
      if (token.kind != sql::Token::Kind::kQuotedName) continue;
      const auto found = shifted_.find(name_in(token));
      text.append(copied, token.text.begin());
      text += found == shifted_.end() ? qualified(token) : found->second;
      copied = token.text.end();
    }
    return text.append(copied, expression.back().text.end());
  }

  std::string qualified(const sql::Token& column) const {
    return table_ + "." + std::string(column.text);
  }

  std::string table_;
  TableText text_;
  std::map<std::string, std::string> shifted_;  // For each column that depends on the zone.
  std::set<std::string> virtual_;               // Those of them that are not stored.
  std::vector<Expression> identity_;            // The columns that tell the rows apart.
  std::vector<std::string> conditions_;
  std::string laterals_;
  int lateral_count_ = 0;
  ZoneProbe probe_;
};

}  // namespace

ZoneProbe ZoneProbe::of(std::string_view table, std::string_view create_table) {
  if (!contains(create_table, "` timestamp")) return {};
  return ProbeBuilder(table, create_table).build();
}

}  // namespace agents::engines::mysql
