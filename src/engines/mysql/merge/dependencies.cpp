#include "engines/mysql/merge/dependencies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;
using Labels = std::set<std::string>;

std::string column_label(const std::string& table, const std::string& column) {
  return fmt::format("column {} of {}", quote(to_lower(column)), quote(table));
}

// The names in a text, in lower case, by what they can stand for.
struct Mentions {
  Labels relations;
  Labels routines;
  Labels columns;

  // A view's text is the server's, and qualifies each column. In a trigger only NEW and OLD are
  // sure to, and no routine is bound to columns.
  static Mentions in(const Definition& object) {
    const Tokens tokens = tokens_of(object);
    Mentions found;
    for (std::size_t at = 2; at < tokens.size(); ++at) {
      if (!is_name(tokens[at])) continue;
      const std::string name = to_lower(name_in(tokens[at]));
      const bool is_qualified = tokens[at - 1].is(".");
      std::size_t before = is_qualified ? at - std::min<std::size_t>(at, 3) : at - 1;
      while (before > 0 && tokens[before].is("(")) --before;
      if (tokens[before].is_one_of(
              "FROM JOIN STRAIGHT_JOIN INTO UPDATE FOR nextval lastval setval"))
        found.relations.insert(name);
      if (tokens[before].is("CALL") || is_at(tokens, at + 1, "(")) found.routines.insert(name);
      if (is_qualified && (object.type == kView || tokens[at - 2].is_one_of("NEW OLD")))
        found.columns.insert(name);
    }
    return found;
  }
};

// An inventory, for looking up what definitions use.
class Supply {
 public:
  explicit Supply(const Inventory& inventory) : inventory_(inventory) {
    for (const Definition& object : inventory.objects) {
      if (object.is_table()) tables_.emplace(object.name, TableParts::of(object.text));
    }
  }

  [[nodiscard]] const TableParts* table(const std::string& name) const {
    const auto found = tables_.find(name);
    return found == tables_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] bool has(const Definition& object, std::string_view text) const {
    const Definition* same = inventory_.find(object.type, object.name);
    return same != nullptr && contains(same->text, text);
  }

  // What it has of that which the object's text names.
  [[nodiscard]] Labels serving(const Definition& object, const Mentions& mentions) const {
    Labels labels;
    for (const Definition& other : inventory_.objects) {
      const bool is_relation = other.type == kView || !other.engine.empty();
      const bool is_routine = other.type == kFunction || other.type == kProcedure;
      const bool is_owner = is_relation && other.name == object.table;
      const Labels& names = is_relation ? mentions.relations : mentions.routines;
      if (!is_owner && !((is_relation || is_routine) && names.contains(to_lower(other.name))))
        continue;
      labels.insert(is_relation ? "table or view " + quote(other.name) : other.label());
      if (!other.is_table() || (object.type != kView && !is_owner)) continue;
      for (const TableParts::Column& column : tables_.at(other.name).columns) {
        if (mentions.columns.contains(to_lower(column.name)))
          labels.insert(column_label(other.name, column.name));
      }
    }
    return labels;
  }

  // What it lacks for a foreign key of that table; empty if nothing.
  [[nodiscard]] std::string lack_for(const std::string& child,
                                     const TableParts::ForeignKey& key) const {
    const auto index = [](const std::string& name) {
      return "index of " + quote(name) + " for it";
    };
    if (!tables_.at(child).has_index_on(key.columns)) return index(child);
    if (!key.database.empty()) return {};
    const TableParts* parent = table(key.parent);
    if (parent == nullptr) return "table " + quote(key.parent);
    for (const std::string& column : key.parent_columns) {
      if (parent->column(column) == nullptr) return column_label(key.parent, column);
    }
    return parent->has_index_on(key.parent_columns) ? "" : index(key.parent);
  }

  // Those that must be unique in the database, once for each use.
  [[nodiscard]] std::multiset<std::string> names() const {
    std::multiset<std::string> names;
    for (const Definition& object : inventory_.objects) {
      if (object.type == kView || !object.engine.empty()) names.insert(object.name);
    }
    for (const auto& [name, parts] : tables_) {
      for (const TableParts::ForeignKey& key : parts.foreign_keys) {
        if (!parse_integer(key.name)) names.insert("foreign key " + key.name);
      }
    }
    return names;
  }

 private:
  const Inventory& inventory_;
  std::map<std::string, TableParts> tables_;
};

class DependencyCheck {
 public:
  DependencyCheck(const Inventory& result, const Inventory& ours, const Inventory& theirs,
                  Merge& merge)
      : result_(result), ours_(ours), theirs_(theirs), merge_(merge) {}

  // False if the result is to go without it.
  bool admits(const Definition& object) {
    if (object.type == kHistogram) {
      const TableParts* table = result_.table(object.table);
      return table != nullptr &&
             table->column(object.name.substr(object.table.size() + 1)) != nullptr;
    }
    if (object.is_table()) check_elements(object);
    if (object.type == kLibrary || (object.is_table() && !contains(object.text, "val(")))
      return true;
    const Mentions mentions = Mentions::in(object);
    const bool is_ours = ours_.has(object, object.text);
    Labels needed = (is_ours ? ours_ : theirs_).serving(object, mentions);
    if (is_ours && theirs_.has(object, object.text)) {
      const Labels also = theirs_.serving(object, mentions);
      std::erase_if(needed, [&](const std::string& label) { return !also.contains(label); });
    }
    for (const std::string& label : result_.serving(object, mentions)) needed.erase(label);
    if (needed.empty()) return true;
    const std::string user = "the " + std::string(keyword_of(object.type));
    if (is_ours || !object.engine.empty() || merge_.on_conflict != OnConflict::kSkip) {
      merge_.block(lacking(object.name, user, *needed.begin()));
      return true;
    }
    return merge_.settle(lacking(object.name, user, *needed.begin()));
  }

  void check_names() {
    const std::multiset<std::string> names = result_.names();
    const std::multiset<std::string> before = ours_.names();
    for (const std::string& name : Labels(names.begin(), names.end())) {
      if (names.count(name) <= std::max<std::size_t>(before.count(name), 1)) continue;
      merge_.block({.kind = Conflict::Kind::kSchema,
                    .object = name,
                    .reason = "two objects would have this name"});
    }
  }

 private:
  static Conflict lacking(const std::string& object, const std::string& user,
                          const std::string& needed) {
    return {.kind = Conflict::Kind::kSchema,
            .object = object,
            .reason = fmt::format("{} needs the {}, which would be missing", user, needed)};
  }

  void check_elements(const Definition& table) {
    const TableParts& parts = *result_.table(table.name);
    const TableText text(table.text);
    for (const TableText::Element& element : text.elements()) {
      for (const sql::Token& column : columns_used_by(element)) {
        if (parts.column(name_in(column)) != nullptr || ours_.has(table, table.text)) continue;
        merge_.block(lacking(table.name, quote(name_of(element)),
                             column_label(table.name, name_in(column))));
        return;
      }
    }
    for (const TableParts::ForeignKey& key : parts.foreign_keys) {
      const std::string lack = result_.lack_for(table.name, key);
      const auto had_the_lack = [&](const Supply& side) {
        return side.has(table, key.text) && !side.lack_for(table.name, key).empty();
      };
      if (!lack.empty() && !had_the_lack(ours_) && !had_the_lack(theirs_))
        merge_.block(lacking(table.name, "the foreign key " + quote(key.name), lack));
    }
  }

  Supply result_;
  Supply ours_;
  Supply theirs_;
  Merge& merge_;
};

}  // namespace

void check_dependencies(Inventory& result, const Inventory& ours, const Inventory& theirs,
                        Merge& merge) {
  DependencyCheck check(result, ours, theirs, merge);
  check.check_names();
  std::vector<Definition> admitted;
  std::ranges::copy_if(result.objects, std::back_inserter(admitted),
                       std::bind_front(&DependencyCheck::admits, &check));
  result.objects = std::move(admitted);
}

}  // namespace agents::engines::mysql
