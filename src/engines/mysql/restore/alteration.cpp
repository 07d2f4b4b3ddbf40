#include "engines/mysql/restore/alteration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/table_text.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using Part = TableText::Element;
using Parts = std::vector<const Part*>;

bool is_key(const Part& part) {
  return part.tokens[0].is_one_of("PRIMARY UNIQUE KEY FULLTEXT SPATIAL VECTOR");
}

bool is_check(const Part& part) {
  return part.is_constraint("CHECK");
}

bool is_foreign_key(const Part& part) {
  return part.is_constraint("FOREIGN");
}

template <class Predicate>
Parts parts_that(const TableText& table, Predicate wanted) {
  Parts parts;
  for (const Part& part : table.elements()) {
    if (std::invoke(wanted, part)) parts.push_back(&part);
  }
  return parts;
}

bool has_attribute(const Part& column, std::string_view word) {
  return column.find(word) < column.tokens.size();
}

// All that decides which values it holds, but for NULL.
std::string type_of(const Part& column) {
  std::size_t end = column.tokens.size();
  for (const char* word :
       {"NOT", "NULL", "DEFAULT", "AUTO_INCREMENT", "ON", "INVISIBLE", "COMMENT", "CHECK"})
    end = std::min(end, column.find(word));
  std::string type;
  for (std::size_t at = 1; at < end; ++at) type.append(column.tokens[at].text).push_back(' ');
  return type;
}

// Whether a row that gives the column no value is accepted for certain.
bool fills_itself(const Part& column) {
  const bool is_computed = has_word(column.tokens, "GENERATED AUTO_INCREMENT");
  const bool lacks_a_zero = column.tokens[1].is_one_of(
      "geometry point linestring polygon multipoint multilinestring multipolygon geomcollection "
      "geometrycollection vector");
  return !is_computed && !(lacks_a_zero && has_attribute(column, "NOT"));
}

std::map<std::string, std::string> options_of(const TableText& table) {
  std::map<std::string, std::string> options;
  const Tokens tokens = sql::tokenize(table.options(), kDialect);
  for (std::size_t at = 0; at + 2 < tokens.size() && !tokens[at].is("PARTITION"); ++at) {
    if (tokens[at + 1].is("=")) options.emplace(tokens[at].text, tokens[at + 2].text);
  }
  return options;
}

// What no clause here can change: its periods and partitions.
std::string frame_of(const TableText& table) {
  const std::string_view options = table.options();
  std::string frame(options.substr(std::min(options.find('\n'), options.size())));
  for (const Part& part : table.elements()) {
    if (part.tokens[0].is("PERIOD")) frame += part.text;
  }
  return frame;
}

// The value with which the server no longer prints the option.
std::string_view neutral_value(std::string_view option) {
  const sql::Token name{.text = option};
  if (name.is_one_of("COMMENT COMPRESSION CONNECTION")) return "''";
  return name.is_one_of("AVG_ROW_LENGTH CHECKSUM DELAY_KEY_WRITE KEY_BLOCK_SIZE MAX_ROWS MIN_ROWS")
             ? "0"
             : "DEFAULT";
}

class AlterationFinder {
 public:
  // `renamed` is `from` as it is printed once the tables have their new names.
  AlterationFinder(std::string_view from, std::string_view renamed, std::string_view to,
                   const Product& product)
      : old_(from), renamed_(renamed), new_(to), product_(product) {}

  std::optional<Alteration> run() {
    if (frame_of(old_) != frame_of(new_)) return std::nullopt;
    if (!compare_columns() || !compare_keys() || !compare_options()) return std::nullopt;
    compare_checks();
    compare_foreign_keys();
    return std::move(found_);
  }

 private:
  // A column that only has another name need not be the same one: the rows are compared anyway.
  bool compare_columns() {
    const Parts old_columns = parts_that(old_, &Part::is_column);
    const Parts new_columns = parts_that(new_, &Part::is_column);
    const auto has_name = [](const Parts& columns, const Part& column) {
      return std::ranges::any_of(
          columns, [&](const Part* each) { return each->tokens[0].text == column.tokens[0].text; });
    };
    auto next = new_columns.begin();
    const auto add_those_that_follow = [&] {
      for (; next != new_columns.end() && !has_name(old_columns, **next) && fills_itself(**next);
           ++next) {
        add_column(**next);
      }
    };
    for (const Part* column : old_columns) {
      const bool stays = has_name(new_columns, *column);
      if (stays) add_those_that_follow();
      const bool fits = next != new_columns.end() && type_of(*column) == type_of(**next) &&
                        (stays ? column->tokens[0].text == (*next)->tokens[0].text
                               : !has_name(old_columns, **next));
      if (stays && !fits) return false;
      if (fits) {
        change_column(*column, **next++);
        last_column_ = column->tokens[0].text;
        continue;
      }
      found_.changes.push_back(fmt::format("DROP COLUMN {}", column->tokens[0].text));
      found_.surplus_columns.insert(name_in(column->tokens[0]));
      found_.loosens |= !fills_itself(*column);
    }
    add_those_that_follow();
    return next == new_columns.end();
  }

  void add_column(const Part& column) {
    found_.insertions.push_back(fmt::format("ADD COLUMN {} {}{}", column.text,
                                            last_column_.empty() ? "FIRST" : "AFTER ",
                                            last_column_));
    found_.added_columns.insert(name_in(column.tokens[0]));
    last_column_ = column.tokens[0].text;
  }

  void change_column(const Part& from, const Part& to) {
    if (from.text == to.text) return;
    const std::string_view name = from.tokens[0].text;
    found_.changes.push_back(fmt::format("CHANGE COLUMN {} {}", name, to.text));
    new_names_[name] = to.tokens[0].text;
    found_.renames_columns |= name != to.tokens[0].text;
    found_.loosens |= has_attribute(from, "NOT") && !has_attribute(to, "NOT");
    found_.concerns_keys |= std::ranges::any_of(
        parts_that(old_, is_key), [&](const Part* key) { return contains(key->text, name); });
  }

  // As the server prints it once the columns have their new names.
  std::string with_new_columns(const Part& key) const {
    TextEdit edit(key.text);
    for (const sql::Token& token : key.through_group(key.find("("))) {
      const auto renamed = new_names_.find(token.text);
      if (renamed != new_names_.end()) edit.replace(token.text, renamed->second);
    }
    return edit.text();
  }

  // The server prints what is added last, so from the first that is missing, all are added anew.
  // Gives those of `old_parts` that must go.
  template <class Printed>
  Parts restore_in_order(const Parts& old_parts, const Parts& new_parts, Printed printed) {
    Parts going;
    auto next = new_parts.begin();
    for (const Part* part : old_parts) {
      if (next != new_parts.end() && printed(*part) == (*next)->text) {
        ++next;
      } else {
        going.push_back(part);
      }
    }
    for (; next != new_parts.end(); ++next)
      found_.changes.push_back(fmt::format("ADD {}", (*next)->text));
    return going;
  }

  bool compare_keys() {
    const Parts new_keys = parts_that(new_, is_key);
    const std::size_t before = found_.changes.size();
    const auto printed = std::bind_front(&AlterationFinder::with_new_columns, this);
    for (const Part* key : restore_in_order(parts_that(old_, is_key), new_keys, printed)) {
      if (key->tokens[0].is("PRIMARY")) return false;
      found_.changes.push_back(
          fmt::format("DROP KEY {}", key->tokens.at(key->find("KEY") + 1).text));
      const bool returns = has_text(new_keys, printed(*key));
      found_.loosens |= !returns && (key->tokens[0].is("UNIQUE") || contains(key->text, "(("));
    }
    found_.concerns_keys |= found_.changes.size() > before;
    return true;
  }

  // MySQL prints them in the order of their names.
  void compare_checks() {
    const Parts old_checks = parts_that(old_, is_check);
    const Parts new_checks = parts_that(new_, is_check);
    const auto printed = std::bind_front(&AlterationFinder::as_renamed, this);
    const Parts going = product_.mariadb ? restore_in_order(old_checks, new_checks, printed)
                                         : restore_as_set(is_check, found_.changes);
    for (const Part* check : going) {
      found_.removals.push_back(fmt::format("DROP {} {}", product_.mariadb ? "CONSTRAINT" : "CHECK",
                                            check->tokens[1].text));
      found_.loosens |= !product_.mariadb;  // MariaDB's are turned off for the session.
    }
  }

  void compare_foreign_keys() {
    for (const Part* key : restore_as_set(is_foreign_key, found_.additions)) {
      found_.removals.push_back(fmt::format("DROP FOREIGN KEY {}", key->tokens[1].text));
    }
    found_.concerns_keys |= !found_.additions.empty();
  }

  // Adds to `clauses` the constraints of that kind that are missing, and gives those that must go.
  Parts restore_as_set(bool (*is_of_kind)(const Part&), std::vector<std::string>& clauses) const {
    const Parts wanted = parts_that(new_, is_of_kind);
    const Parts present = parts_that(renamed_, is_of_kind);
    for (const Part* part : wanted) {
      if (!has_text(present, part->text)) clauses.push_back(fmt::format("ADD {}", part->text));
    }
    Parts going = parts_that(old_, is_of_kind);
    std::erase_if(going, [&](const Part* part) { return has_text(wanted, as_renamed(*part)); });
    return going;
  }

  // Another character set would change what the columns' types mean.
  bool compare_options() {
    const auto old_options = options_of(old_);
    auto new_options = options_of(new_);
    for (const auto& [name, value] : old_options) new_options.emplace(name, neutral_value(name));
    bool is_alterable = true;
    for (const auto& [name, value] : new_options) {
      const auto old = old_options.find(name);
      if (old != old_options.end() && old->second == value) continue;
      is_alterable &= !sql::Token{.text = name}.is_one_of("ENGINE CHARSET COLLATE");
      found_.changes.push_back(fmt::format("{} = {}", name, value));
    }
    return is_alterable;
  }

  std::string_view as_renamed(const Part& part) const {
    return renamed_.elements().at(static_cast<std::size_t>(&part - old_.elements().data())).text;
  }

  static bool has_text(const Parts& parts, std::string_view text) {
    return std::ranges::count(parts, text, &Part::text) > 0;
  }

  TableText old_;
  TableText renamed_;
  TableText new_;
  const Product& product_;
  std::map<std::string_view, std::string_view> new_names_;  // Of columns, quoted.
  std::string_view last_column_;  // So far, of those that stay or come, by its present name.
  Alteration found_;
};

}  // namespace

std::optional<Alteration> Alteration::between(const Definition& from, const Definition& to,
                                              const Product& product, const Renames& renames) {
  const std::string old_text = without_inherited_collations(from.text);
  const std::string renamed = without_inherited_collations(after_renames(from, renames).text);
  const std::string new_text = without_inherited_collations(to.text);
  return AlterationFinder(old_text, renamed, new_text, product).run();
}

Definition with_names(Definition object, const Naming& table_name, const Naming& constraint_name) {
  std::string& table = object.is_table() ? object.name : object.table;
  const std::string old_table = std::exchange(table, table_name(table));
  const Tokens tokens = tokens_of(object);
  TextEdit edit(object.text);
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const std::string name = name_in(tokens[at]);
    if (!object.is_table()) {
      if (!tokens[at - 1].is("ON")) continue;
      if (table != old_table) edit.replace(tokens[at].text, quote_name(table));
      break;
    }
    if (at == 2 || (tokens[at - 1].is("REFERENCES") && !is_at(tokens, at + 1, "."))) {
      edit.replace(tokens[at].text, quote_name(table_name(name)));
    } else if (tokens[at - 1].is("CONSTRAINT")) {
      const bool follows =
          name.starts_with(old_table + "_ibfk_") || name.starts_with(old_table + "_chk_");
      edit.replace(tokens[at].text, quote_name(follows ? table + name.substr(old_table.size())
                                                       : constraint_name(name)));
    }
  }
  object.text = edit.text();
  return object;
}

Definition after_renames(const Definition& object, const Renames& renames) {
  if (renames.empty() || (!object.is_table() && object.type != ObjectType::kTrigger)) return object;
  const auto table_name = [&](const std::string& name) {
    const auto renamed = renames.find(name);
    return renamed == renames.end() ? name : renamed->second;
  };
  return with_names(object, table_name, std::identity());
}

}  // namespace agents::engines::mysql
