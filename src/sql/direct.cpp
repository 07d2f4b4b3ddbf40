#include "sql/direct.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/executor.hpp"
#include "sql/lexer.hpp"

namespace agents::sql {
namespace {

Result<void> run(Connection& connection, std::string_view statement) {
  TRY(run_statement(connection, statement));
  return {};
}

Result<std::vector<meta::Object>> sorted_tables(Metadata& metadata, const Scope& scope) {
  std::vector<meta::Object> tables = TRY(metadata.tables(scope));
  std::ranges::sort(tables, {}, &meta::Object::name);
  return tables;
}

// An exact match wins over one in another letter case.
const meta::Object* find_table(const std::vector<meta::Object>& tables, std::string_view name) {
  const meta::Object* found = nullptr;
  for (const meta::Object& table : tables) {
    if (table.name == name) return &table;
    if (found == nullptr && equals_ignoring_case(table.name, name)) found = &table;
  }
  return found;
}

std::string plain_type(const meta::Object& table) {
  return table.type == "TABLE" ? "table" : "view";
}

// A view whose source the driver cannot show is spelled as a table, so that its columns show.
Result<std::string> definition_of(Metadata& metadata, const Scope& scope,
                                  const meta::Object& table) {
  Result<std::string> text = table.type == "TABLE" ? "" : metadata.source(scope, table, {});
  if (!text && text.error().code != ErrorCode::kUnsupported) return text;
  if (!text || text->empty()) text = TRY(metadata.table_ddl(scope, table.name));
  if (text->ends_with(';')) text->pop_back();
  return text;
}

// The words also occur in FOR UPDATE, in MySQL's function INSERT(), and as qualified names.
bool changes_data(const Token& previous, const Token& token, const Token& next) {
  if (previous.is_one_of(". FOR KEY") || next.is("(")) return false;
  return token.is_one_of("INSERT UPDATE DELETE MERGE INTO");
}

}  // namespace

Failure no_such_table(std::string_view name, const std::vector<std::string>& tables) {
  return fail(ErrorCode::kNotFound, "there is no table or view " + quote(name), {},
              respell(name, tables, see(Action::kList)));
}

Result<void> DirectConnection::ping() {
  return run(*this, "SELECT 1");
}

Result<void> DirectConnection::begin() {
  return run(*this, "BEGIN");
}

Result<void> DirectConnection::commit() {
  return run(*this, "COMMIT");
}

Result<void> DirectConnection::roll_back() {
  return run(*this, "ROLLBACK");
}

Result<std::string> DirectConnection::switch_to(const Scope& scope) {
  if (scope.schema.empty()) return {};
  return replace_all(dialect().switch_schema, "{}", dialect().quote(scope.schema));
}

Result<std::string> DirectConnection::switch_back() {
  return switch_to(TRY(metadata().resolve({})));
}

Result<bool> DirectConnection::drop(std::string_view table) {
  const std::vector<meta::Object> tables =
      TRY(sorted_tables(metadata(), TRY(metadata().resolve({}))));
  const meta::Object* found = find_table(tables, table);
  if (found == nullptr) return false;
  TRY(run(*this, fmt::format("DROP {} {}", replace_all(found->type, "_", " "),
                             dialect().quote(found->name))));
  return true;
}

Result<std::vector<SchemaObject>> DirectConnection::schema() {
  const Scope scope = TRY(metadata().resolve({}));
  std::vector<SchemaObject> objects;
  for (const meta::Object& table : TRY(sorted_tables(metadata(), scope))) {
    std::string definition = TRY(definition_of(metadata(), scope, table));
    objects.push_back({plain_type(table), table.name, std::move(definition)});
  }
  std::ranges::stable_sort(objects, {}, &SchemaObject::type);
  return objects;
}

Result<std::vector<std::string>> DirectConnection::table_names() {
  const Scope scope = TRY(metadata().resolve({}));
  std::vector<std::string> names;
  for (meta::Object& table : TRY(sorted_tables(metadata(), scope))) {
    names.push_back(std::move(table.name));
  }
  return names;
}

Result<TableInfo> DirectConnection::describe(std::string_view table) {
  const Scope scope = TRY(metadata().resolve({}));
  const std::vector<meta::Object> tables = TRY(sorted_tables(metadata(), scope));
  const meta::Object* found = find_table(tables, table);
  if (found == nullptr) return no_such_table(table, TRY(table_names()));
  TableInfo info{.name = found->name, .type = plain_type(*found)};
  info.definition = TRY(definition_of(metadata(), scope, *found));
  TRY(metadata().describe(scope, found->name, info));
  std::ranges::sort(info.indexes, {}, &IndexInfo::name);
  std::ranges::stable_sort(info.foreign_keys, {}, &ForeignKeyInfo::columns);
  return info;
}

bool is_query(std::string_view statement, const Dialect& dialect) {
  Lexer lexer(statement, dialect);
  Token token = lexer.next().value_or(Token{});
  if (!token.is_one_of("SELECT WITH VALUES TABLE FROM (")) return false;
  for (Token previous; !token.text.empty();) {
    const Token next = lexer.next().value_or(Token{});
    if (changes_data(previous, token, next)) return false;
    previous = std::exchange(token, next);
  }
  return true;
}

}  // namespace agents::sql
