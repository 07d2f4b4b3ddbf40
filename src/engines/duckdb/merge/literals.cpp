#include "engines/duckdb/merge/literals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {
namespace {

std::string spell(const std::string& value, Tokens type, int depth);

std::string quoted_text(const std::string& value) {
  std::string text =
      fmt::format(R"(replace(CAST({} AS VARCHAR) COLLATE "binary", '''', ''''''))", value);
  for (const int code : {0, 10, 13}) {
    text = fmt::format("replace({0}, chr({1}), ''' || chr({1}) || ''')", text, code);
  }
  return fmt::format("'''' || {} || ''''", text);
}

std::string cast_to(const std::string& spelled, const std::string& type) {
  return fmt::format("'CAST(' || {} || {}", spelled, literal(" AS " + type + ")"));
}

std::string spell_list(const std::string& list, Tokens element, int depth) {
  const std::string item = fmt::format("item{}", depth);
  return fmt::format(
      "'[' || coalesce(list_aggregate(list_transform({}, lambda {}: {}), 'string_agg', ', '), '')"
      " || ']'",
      list, item, spell(item, element, depth + 1));
}

std::string spell_struct(const std::string& value, Tokens type, int depth) {
  std::vector<std::string> members;
  for (const Tokens member : list_items(type)) {
    const std::string name = literal(member.front().spelled());
    members.push_back(fmt::format(
        "{} || {}", literal(name + ": "),
        spell(fmt::format("struct_extract({}, {})", value, name), member.subspan(1), depth)));
  }
  return fmt::format("'{{' || {} || '}}'", join(members, " || ', ' || "));
}

std::string spell_union(const std::string& value, Tokens type, int depth) {
  std::string cases;
  for (const Tokens member : list_items(type)) {
    const std::string name = member.front().spelled();
    const std::string held =
        spell(fmt::format("union_extract({}, {})", value, literal(name)), member.subspan(1), depth);
    cases += fmt::format(" WHEN {} THEN {} || {} || ')'", literal(name),
                         literal("union_value(" + kDialect.quote(name) + " := "),
                         cast_to(held, text_of(member.subspan(1))));
  }
  return fmt::format("CASE union_tag({})::VARCHAR{} END", value, cases);
}

// DuckDB does not tell the types in a variant as SQL has them, so this tries which gives it back.
std::string spell_variant(const std::string& value) {
  std::string cases;
  for (const char* type :
       {"VARCHAR", "INTEGER", "BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP", "UUID", "JSON"}) {
    const std::string held = fmt::format("TRY_CAST({} AS {})", value, type);
    cases += fmt::format(" WHEN {} = {} THEN {}", field_of(held + "::VARIANT", "VARIANT"),
                         field_of(value, "VARIANT"), cast_to(quoted_text(held), type));
  }
  return fmt::format("CASE{} ELSE error('cannot spell the variant ' || {}::VARCHAR) END", cases,
                     value);
}

// The text of a very distant one is rounded.
std::string spell_instant(const std::string& value) {
  return fmt::format(
      "CASE WHEN TRY_CAST({0}::VARCHAR AS TIMESTAMPTZ) = {0} THEN {1}"
      " ELSE 'make_timestamptz(' || epoch_us({0}) || ')' END",
      value, quoted_text(value));
}

// What gives the value once it is cast to the type.
std::string spell_uncast(const std::string& value, Tokens type, int depth) {
  if (type.back().is("]")) {
    const std::size_t brackets = type.end()[-2].is("[") ? 2 : 3;
    return spell_list(value, type.first(type.size() - brackets), depth);
  }
  if (type.front().is("STRUCT")) return spell_struct(value, type, depth);
  if (type.front().is("UNION")) return spell_union(value, type, depth);
  if (type.front().is("VARIANT")) return spell_variant(value);
  if (text_of(type) == "TIMESTAMP WITH TIME ZONE") return spell_instant(value);
  if (!type.front().is("MAP")) return quoted_text(value);
  const std::vector<Tokens> parts = list_items(type);
  return fmt::format("'MAP(' || {} || ', ' || {} || ')'",
                     spell_list("map_keys(" + value + ")", parts.at(0), depth),
                     spell_list("map_values(" + value + ")", parts.at(1), depth));
}

std::string spell(const std::string& value, Tokens type, int depth) {
  const bool is_word = type.size() == 1;
  std::string spelled;
  if (is_word && type.front().is_one_of("BOOLEAN TINYINT SMALLINT INTEGER BIGINT")) {
    spelled = value + "::VARCHAR";
  } else if (is_word && type.front().is("VARCHAR")) {
    spelled = quoted_text(value);
  } else {
    spelled = cast_to(spell_uncast(value, type, depth), text_of(type));
  }
  return fmt::format("CASE WHEN {} IS NULL THEN 'NULL' ELSE {} END", value, spelled);
}

}  // namespace

std::string literal_of(const std::string& value, const std::string& type) {
  return spell(value, sql::tokenize(type, kDialect), 0);
}

}  // namespace agents::engines::duckdb
