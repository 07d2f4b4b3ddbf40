#include "engines/mysql/merge/table_definition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engines/mysql/merge/order.hpp"
#include "engines/mysql/schema/table_parts.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::mysql {
namespace {

// What a table's text consists of. The items are listed under "kind name".
struct Outline {
  std::vector<std::string> columns;
  std::vector<std::pair<std::string, std::string>> rules;
  std::vector<std::pair<std::string, std::string>> options;

  [[nodiscard]] bool has_parts_of(const Outline& other) const {
    return columns == other.columns && std::ranges::is_permutation(rules, other.rules) &&
           std::ranges::is_permutation(options, other.options);
  }
};
using Items = decltype(Outline::rules);

// Each with the space before it. What is printed in several words stays one item.
Items options_in(std::string_view text) {
  const std::size_t line_end = std::min(text.find('\n'), text.size());
  const std::string_view head = text.substr(0, line_end);
  const Tokens tokens = sql::tokenize(head, kDialect);
  Items items{{"option ENGINE", ""}};
  const char* start = head.begin();
  for (std::size_t at = 1; at + 1 < tokens.size() && !contains(head, "/*"); ++at) {
    const bool is_named = tokens[at + 1].is("=") && !tokens[at].is("CHARSET");
    if (!is_named && !tokens[at].is("WITH")) continue;
    items.back().second = {start, tokens[at].text.begin() - 1};
    start = tokens[at].text.begin() - 1;
    items.emplace_back("option " + name_in(tokens[at]), "");
  }
  items.back().second = {start, head.end()};
  if (line_end < text.size()) items.emplace_back("option PARTITION", text.substr(line_end));
  return items;
}

std::string kind_of_rule(const TableText::Element& element) {
  if (element.is_constraint("FOREIGN")) return "reference";
  return element.is_constraint("CHECK") ? "check" : "index";
}

// The server prints them by kind, and foreign keys by name.
std::pair<int, std::string> rank_of(const std::pair<std::string, std::string>& rule,
                                    const TableParts& parts) {
  const auto& [name, text] = rule;
  if (name.starts_with("reference")) return {8, name};
  if (name.starts_with("check")) return {9, ""};
  if (text.starts_with("PRIMARY")) return {0, ""};
  const auto key = std::ranges::find(parts.keys, text, &TableParts::Key::text);
  if (key == parts.keys.end()) return {text.starts_with("FULLTEXT") ? 7 : 6, ""};
  if (!key->unique) return {6, ""};
  const bool has_nulls = std::ranges::any_of(key->columns, [&](const std::string& column) {
    return parts.column(column) == nullptr || parts.column(column)->nullable;
  });
  return {1 + (has_nulls ? 2 : 0) + (key->plain ? 0 : 1), ""};
}

class DefinitionMerger {
 public:
  DefinitionMerger(const Three<const Definition*>& versions,
                   std::span<const rows::MergedColumn> columns, Merge& merge)
      : versions_(versions), columns_(columns), merge_(merge) {}

  std::string run() {
    Three<Outline> outlines;
    for (const Role role : kRoles) outlines[role] = outline_of(role, true);
    Outline merged{.columns = merged_columns(outlines),
                   .rules = merged_items(outlines, &Outline::rules),
                   .options = merged_items(outlines, &Outline::options)};
    const bool ours_is_old = versions_.ours->text == versions_.base->text;
    for (const Role side :
         {ours_is_old ? Role::kTheirs : Role::kOurs, Role::kOurs, Role::kTheirs}) {
      if (merged.has_parts_of(outline_of(side, false))) return versions_[side]->text;
    }
    const TableParts parts = TableParts::of(text_of(merged));
    std::ranges::stable_sort(merged.rules, {},
                             [&](const auto& rule) { return rank_of(rule, parts); });
    return text_of(merged);
  }

 private:
  Outline outline_of(Role role, bool with_merged_names) const {
    const TableText text(versions_[role]->text);
    Outline outline{.options = options_in(text.options())};
    for (const TableText::Element& element : text.elements()) {
      std::string spelled =
          with_merged_names ? respelled(element, role) : std::string(element.text);
      if (element.is_column()) {
        outline.columns.push_back(std::move(spelled));
      } else {
        outline.rules.emplace_back(kind_of_rule(element) + " " + name_of(element), spelled);
      }
    }
    return outline;
  }

  std::string respelled(const TableText::Element& element, Role role) const {
    std::vector<sql::Token> names = columns_used_by(element);
    if (element.is_column()) names.insert(names.begin(), element.tokens[0]);
    TextEdit edit(element.text);
    for (const sql::Token& name : names) {
      const auto column = std::ranges::find_if(columns_, [&](const rows::MergedColumn& each) {
        return each.in[role] != nullptr && each.in[role]->name == name_in(name);
      });
      if (column != columns_.end()) edit.replace(name.text, quote_name(column->name()));
    }
    return edit.text();
  }

  // The hidden column of time zones is in no text.
  std::vector<std::string> merged_columns(const Three<Outline>& outlines) const {
    std::vector<std::string> texts;
    for (const rows::MergedColumn& column : columns_) {
      const std::vector<std::string>& known = outlines[column.defined_by].columns;
      const std::string start = quote_name(column.name()) + " ";
      const auto found =
          std::ranges::find_if(known, [&](const auto& text) { return text.starts_with(start); });
      if (column.kept && found != known.end()) texts.push_back(*found);
    }
    return texts;
  }

  Items merged_items(const Three<Outline>& outlines, Items Outline::* list) {
    if (merge_.selection.cuts_tables()) return outlines.ours.*list;
    Three<std::vector<std::string>> orders;
    std::map<std::string, rows::Texts> texts;
    for (const Role role : kRoles) {
      for (const auto& [name, text] : outlines[role].*list) {
        orders[role].push_back(name);
        texts[name][role] = text;
      }
    }
    Items items;
    for (const std::string& name : merged_order(orders)) {
      std::string kind = name.substr(0, name.find(' '));
      if (kind == "reference") kind = "foreign key";
      const Role role = rows::merge_definition(kind, versions_.ours->name, texts[name], merge_);
      if (const auto& text = texts[name][role]) items.emplace_back(name, *text);
    }
    return items;
  }

  std::string text_of(const Outline& outline) const {
    std::vector<std::string> elements = outline.columns;
    for (const auto& [name, text] : outline.rules) elements.push_back(text);
    std::string text = fmt::format("CREATE TABLE {} (\n  {}\n)", quote_name(versions_.ours->name),
                                   join(elements, ",\n  "));
    for (const auto& [name, option] : outline.options) text += option;
    return text;
  }

  const Three<const Definition*>& versions_;
  std::span<const rows::MergedColumn> columns_;
  Merge& merge_;
};

}  // namespace

Definition merged_definition(const Three<const Definition*>& versions,
                             std::span<const rows::MergedColumn> columns, Merge& merge) {
  Definition merged = *versions.ours;
  merged.text = DefinitionMerger(versions, columns, merge).run();
  const TableText text(merged.text);
  if (contains(text.options(), " ENGINE=" + versions.theirs->engine + " "))
    merged.engine = versions.theirs->engine;
  if (versions.ours->versioned != versions.theirs->versioned)
    merged.versioned = contains(text.options(), " WITH SYSTEM VERSIONING");
  return merged;
}

}  // namespace agents::engines::mysql
