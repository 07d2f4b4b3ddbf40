#include "engines/mysql/sql/footprint.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/privileges.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using sql::Token;
using Text = std::span<const Token>;

constexpr std::string_view kCountedColumns =
    "SELECT table_name, column_name, extra LIKE '%auto_increment%' FROM information_schema.columns"
    " WHERE table_schema = DATABASE()"
    " AND (extra LIKE '%auto_increment%' OR column_default LIKE '%val(%')";

// On MySQL an ALTER can change the words of a check, and only a copy of the table brings them back.
bool alters_without_trace(const Definition* table, const Product& product) {
  return table != nullptr && (product.mariadb || !contains(table->text, " CHECK (") ||
                              !contains(table->text, " GENERATED ALWAYS AS "));
}

bool is_in(const Token& token, const std::set<std::string>& names) {
  return is_name(token) && names.contains(to_lower(name_in(token)));
}

// The place of the last part of the name that starts there. A name has at most three.
std::size_t last_part(Text text, std::size_t at) {
  for (int part = 1; part < 3 && at + 2 < text.size() && text[at + 1].is("."); ++part) at += 2;
  return at;
}

bool cascades_from(const Definition& table, const std::string& parent) {
  const auto is_parent = [&](const std::string& name) { return to_lower(name) == parent; };
  const auto says = [&](const char* words) { return contains(table.text, words); };
  return table.is_table() && (says(" CASCADE") || says(" SET ")) &&
         std::ranges::any_of(relations_named_in(table.text), is_parent);
}

}  // namespace

Result<Footprint> Footprint::load(Link& link) {
  Footprint footprint;
  footprint.inventory_ = TRY(read_inventory(link));
  const Privileges privileges = TRY(Privileges::load(link, link.address().database));
  const bool may_alter = privileges.on_database("ALTER") && privileges.on_database("LOCK TABLES");
  for (const Record& column : TRY(link.records(kCountedColumns))) {
    const Definition* table = footprint.inventory_.find(ObjectType::kTable, column[0]);
    if (column[2] == "1" && may_alter && alters_without_trace(table, link.product())) continue;
    footprint.counted_tables_.insert(to_lower(column[0]));
    footprint.counted_columns_.insert(to_lower(column[1]));
  }
  for (const Definition& object : footprint.inventory_.objects) {
    footprint.unreached_.insert(to_lower(object.name));
    if (object.type == ObjectType::kView) footprint.views_.insert(to_lower(object.name));
  }
  return footprint;
}

bool Footprint::add(Text statement) {
  using enum StatementKind;
  const StatementKind kind = kind_of(statement);
  // After a change of mode, the statements that follow might not read as they do here.
  const bool sets_mode = std::ranges::any_of(
      statement, [](const Token& t) { return equals_ignoring_case(t.unquoted(), "sql_mode"); });
  return (kind == kQuery || kind == kChangesRows || kind == kSession || kind == kUse) &&
         !sets_mode && inventory_.unseen.size() == inventory_.unseen.count(ObjectType::kEvent) &&
         add_text(statement);
}

std::set<std::string> Footprint::tables() const {
  std::set<std::string> names;
  for (const Definition& object : inventory_.objects) {
    if (object.is_table() && !unreached_.contains(to_lower(object.name))) names.insert(object.name);
  }
  return names;
}

std::vector<const Definition*> Footprint::objects() const {
  std::vector<const Definition*> reached;
  for (const Definition& object : inventory_.objects) {
    const std::string& name = object.type == ObjectType::kTrigger ? object.table : object.name;
    if (object.type != ObjectType::kEvent && !unreached_.contains(to_lower(name)))
      reached.push_back(&object);
  }
  return reached;
}

// These go on after a refusal, so that all that can be reached is known.
bool Footprint::add_text(Text text) {
  bool fits = !moves_counter(text);
  for (const Token& token : text) fits &= !is_name(token) || add_name(to_lower(name_in(token)));
  return fits;
}

bool Footprint::add_name(const std::string& name) {
  if (unreached_.erase(name) == 0) return true;
  bool fits = true;
  for (const Definition& object : inventory_.objects) {
    if (cascades_from(object, name)) fits &= add_name(to_lower(object.name));
    const std::string& its_name = object.type == ObjectType::kTrigger ? object.table : object.name;
    if (object.type != ObjectType::kEvent && equals_ignoring_case(its_name, name))
      fits &= add_object(object);
  }
  return fits;
}

bool Footprint::add_object(const Definition& object) {
  if (object.text.empty() || object.type == ObjectType::kSequence) return false;
  const Tokens tokens = tokens_of(object);
  if (!object.is_table()) return add_text(tokens);
  for (std::size_t at = 2; at < tokens.size(); ++at) {
    if (tokens[at - 2].is("nextval")) add_name(to_lower(name_in(tokens[at])));
  }
  return storage_of(object) == Storage::kTransactional;
}

// An UPDATE can raise a counter too. A view may stand for any table, and rename its columns.
bool Footprint::moves_counter(Text text) const {
  const auto is_view = [this](const Token& token) { return is_in(token, views_); };
  if (counted_tables_.empty()) return false;
  if (has_word(text, "UPDATE") && std::ranges::any_of(text, is_view)) return true;
  for (std::size_t at = 0; at + 2 < text.size(); ++at) {
    if (text[at].is("DEFAULT") && text[at + 1].is("(")) return true;
    if (text[at].is_one_of("INSERT REPLACE")) {
      std::size_t target = at + 1;
      while (target + 1 < text.size() &&
             text[target].is_one_of("DELAYED HIGH_PRIORITY IGNORE INTO LOW_PRIORITY")) {
        ++target;
      }
      const Token& table = text[last_part(text, target)];
      if (is_in(table, counted_tables_) || is_view(table)) return true;
    }
    const std::size_t column = last_part(text, at + 1);
    if (text[at].is_one_of("SET , UPDATE :") && column + 1 < text.size() &&
        text[column + 1].is_one_of("= :") && is_in(text[column], counted_columns_)) {
      return true;
    }
  }
  return false;
}

}  // namespace agents::engines::mysql
