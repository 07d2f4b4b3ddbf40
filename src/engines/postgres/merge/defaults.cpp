#include "engines/postgres/merge/defaults.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/merge/counter_merge.hpp"
#include "engines/postgres/merge/evaluation.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/table_parts.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "rows/merge/table_source.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::size_t kMostDefaultsAtOnce = 4096;

// What follows DEFAULT in the statement, up to any constraint.
std::string default_in(std::string_view statement) {
  const std::vector<sql::Token> tokens = sql::tokenize(statement, kDialect);
  const std::size_t end = std::min(ddl::find(tokens, {"CONSTRAINT"}), ddl::find(tokens, {";"}));
  const std::size_t start = ddl::find(tokens, {"DEFAULT"}) + 1;
  const bool has_not_null_first = end < start;
  return std::string(
      ddl::text_of(tokens, start, has_not_null_first ? ddl::find(tokens, {";"}) : end));
}

// The entry of that type which alters the column.
const Item* alteration_of(const EntryIndex& entries, const std::string& table,
                          std::string_view type, const std::string& column) {
  for (const Item* part : entries.parts_of(table)) {
    if (part->entry.type != type) continue;
    const std::vector<sql::Token> tokens = sql::tokenize(part->entry.create, kDialect);
    const std::size_t name = ddl::find(tokens, {"ALTER", "COLUMN"}) + 2;
    if (name < tokens.size() && tokens[name].spelled() == column) return part;
  }
  return nullptr;
}

std::string domain_default(const EntryIndex& entries, const std::string& type) {
  for (const Item& item : entries.items()) {
    if (item.entry.create.starts_with("CREATE DOMAIN " + type + " AS ")) {
      return default_in(item.entry.create);
    }
  }
  return {};
}

// Nothing if neither the table nor a parent has the column.
std::optional<std::string> declared_default(const EntryIndex& entries, const Item& table,
                                            const std::string& column) {
  if (const Item* apart = alteration_of(entries, table.table, "DEFAULT", column)) {
    return default_in(apart->entry.create);
  }
  for (const TableParts::Column& each :
       TableParts::of(table.entry).value_or(TableParts()).columns) {
    if (each.spelled_name() == column) return default_in(each.value);
  }
  for (const Item* parent : table.needs) {
    if (parent->entry.type != "TABLE") continue;
    if (auto inherited = declared_default(entries, *parent, column)) return inherited;
  }
  return std::nullopt;
}

// The sequence in nextval('public.name'::regclass), if that is all of the expression.
std::string sequence_drawn_by(const std::string& expression) {
  const std::vector<sql::Token> call = sql::tokenize(expression, kDialect);
  if (!expression.starts_with("nextval('") || call.size() != 7) return {};
  const std::string text = call[2].spelled();
  const std::vector<sql::Token> name = sql::tokenize(text, kDialect);
  return name.size() == 3 ? display_name(name[0].spelled(), name[2].spelled()) : "";
}

// For a constant whose type the server lacks for now, such as an enum that returns with its column.
std::optional<std::string> field_of_constant(const std::string& expression,
                                             const rows::Column& column) {
  const std::vector<sql::Token> tokens = sql::tokenize(expression, kDialect);
  const bool is_string = !tokens.empty() && tokens[0].text.starts_with('\'') &&
                         expression == std::string(tokens[0].text) + "::" + column.type;
  if (!(is_string || parse_integer(expression)) || !column.charset.empty()) return std::nullopt;
  std::string field;
  rows::append_field(field, tokens[0].spelled());
  return field;
}

}  // namespace

Defaults::Supply Defaults::supply_for(Role role, const rows::Column& column) const {
  const EntryIndex& entries = versions_[role].entries;
  for (const std::string& name : entries.lineage(table_)) {
    if (const Item* identity = alteration_of(entries, name, "SEQUENCE", column.name)) {
      return {.sequence = display_name(identity->entry.schema, identity->entry.tag)};
    }
  }
  Supply supply;
  if (const Item* table = entries.table(table_)) {
    supply.expression = declared_default(entries, *table, column.name).value_or("");
  }
  if (supply.expression.empty()) supply.expression = domain_default(entries, column.type);
  supply.sequence = sequence_drawn_by(supply.expression);
  return supply;
}

Result<std::optional<std::string>> Defaults::next(Role role, const rows::Column& column) {
  const auto [found, is_new] = supplies_.try_emplace({role, column.name});
  Supply& supply = found->second;
  if (is_new) supply = supply_for(role, column);
  if (!supply.sequence.empty()) return draw(role, supply.sequence);
  if (supply.expression.empty()) return std::string(rows::kNullField);
  if (supply.fields.empty() && supply.batch > 0 && link_ != nullptr) {
    supply.fields = TRY(evaluate_default(*link_, supply.expression, column, supply.batch));
    supply.batch = supply.fields.empty() ? 0 : std::min(4 * supply.batch, kMostDefaultsAtOnce);
  }
  if (supply.fields.empty()) return field_of_constant(supply.expression, column);
  std::string field = std::move(supply.fields.back());
  supply.fields.pop_back();
  return field;
}

// Only from a sequence that is the table's own, so that the table's lock keeps others from it.
std::optional<std::string> Defaults::draw(Role role, const std::string& sequence) {
  const EntryIndex& entries = versions_[role].entries;
  const Item* item = entries.relation(sequence);
  const rows::Counter* counter = versions_[role].snapshot.counter(sequence);
  if (!may_draw_ || item == nullptr || counter == nullptr || counter->value.empty() ||
      std::ranges::count(entries.lineage(table_), item->table) == 0) {
    return std::nullopt;
  }
  const std::int64_t step = increment_of(item->entry);
  const auto [last, is_first] = draft_.drawn.try_emplace(sequence, counter->value);
  const rows::Counter* present = versions_.ours.snapshot.counter(sequence);
  if (is_first && present != nullptr)
    last->second = further(last->second, present->value, step < 0);
  const Position position = Position::of(last->second);
  std::int64_t value = position.number;
  if (position.is_called && __builtin_add_overflow(value, step, &value)) return std::nullopt;
  return last->second = std::to_string(value);
}

}  // namespace agents::engines::postgres
