#include "engines/duckdb/schema/table_definition.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::duckdb {
namespace {

// The plan of a write holds the table's whole entry in the catalog. Nothing is run. This gives a
// row for each column and one for the constraints: the compression, the constants that are doubles,
// and the number of collations.
constexpr std::string_view kUnprinted = R"sql(
  SELECT part ->> 'compression_type',
         array_to_string(regexp_extract_all(part::TEXT,
             '"DOUBLE","type_info":null}},"is_null":false,"value":-?([^}}]+)', 1), ' '),
         len(regexp_extract_all((part -> 'type')::TEXT, '"collation":"[^"]'))
  FROM (SELECT unnest((t -> '$.columns.columns[*]') || [t -> 'constraints']) AS part
        FROM (SELECT json_serialize_plan({}) -> '$.plans[0].table_info' AS t))
)sql";

std::string with_doubles(const std::string& text, const std::string& doubles) {
  const auto number = [](std::string_view digits) {
    return rows::to_value(rows::ValueKind::kReal, digits);
  };
  const auto is_digits = [](const sql::Token& token) {
    return std::ranges::all_of(token.text, is_digit);
  };
  const std::vector<sql::Token> tokens = sql::tokenize(text, kDialect);
  std::string exact = text;
  for (std::size_t end = tokens.size(); end >= 3; --end) {
    const Tokens three = Tokens(tokens).subspan(end - 3, 3);
    if (!is_digits(three[0]) || !three[1].is(".") || !is_digits(three[2])) continue;
    if (std::ranges::count(split(doubles, ' '), number(text_of(three)), number) == 0) continue;
    const auto start = static_cast<std::size_t>(three[2].text.data() - text.data());
    exact.insert(start + three[2].text.size(), "e0");
  }
  return exact;
}

std::string name_list(std::vector<std::string> names) {
  for (std::string& name : names) name = kDialect.quote(name);
  return join(names, ", ");
}

std::vector<std::string> names_in(Tokens tokens) {
  std::vector<std::string> names;
  for (const Tokens item : list_items(tokens)) names.push_back(item.front().spelled());
  return names;
}

std::string foreign_key_text(const Table& table, const ForeignKeyInfo& key,
                             const std::vector<Table>& siblings) {
  const Table* parent = find_table(siblings, key.referenced_table);
  return fmt::format("FOREIGN KEY ({}) REFERENCES {}({})", name_list(key.columns),
                     local_name(table.schema, parent ? parent->name : key.referenced_table),
                     name_list(key.referenced_columns));
}

}  // namespace

Result<TableDefinition> TableDefinition::of(const Instance& instance, const Table& table,
                                            const std::vector<Table>& siblings) {
  const std::size_t width = table.info.columns.size();
  std::vector<Row> unprinted =
      instance.all(fmt::format(kUnprinted, literal("DELETE FROM " + table.sql_name())))
          .value_or(std::vector<Row>());
  unprinted.resize(width + 1, Row(3));
  const std::vector<sql::Token> tokens = sql::tokenize(table.info.definition, kDialect);
  const std::vector<Tokens> items = list_items(tokens);
  if (items.size() < width) {
    return fail(ErrorCode::kEngine, "cannot read the definition of " + quote(table.info.name));
  }
  TableDefinition definition;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string& type = table.stored_types[i];
    const std::string rest = text_of(items[i].subspan(1));
    std::string options(trim(rest.substr(std::min(type.size(), rest.size()))));
    const int collations = options.starts_with("COLLATE ") ? 1 : 0;
    if (!rest.starts_with(type) || integer_in(unprinted[i][2]) > collations) {
      definition.is_complete = false;
    }
    options = with_doubles(options, text_in(unprinted[i][1]));
    if (const std::string method = text_in(unprinted[i][0]); !method.empty() && method != "AUTO") {
      options = std::string(trim(fmt::format("{} USING COMPRESSION {}", options, literal(method))));
    }
    const ColumnInfo& column = table.info.columns[i];
    definition.columns.push_back({column.name, type, std::move(options), !column.generated});
  }
  auto key = table.info.foreign_keys.begin();
  for (const Tokens item : std::span(items).subspan(width)) {
    if (!item.empty() && !item.front().is("FOREIGN")) {
      definition.constraints.push_back(with_doubles(text_of(item), text_in(unprinted[width][1])));
    } else if (key != table.info.foreign_keys.end()) {
      definition.constraints.push_back(foreign_key_text(table, *key++, siblings));
    }
  }
  if (key != table.info.foreign_keys.end()) definition.is_complete = false;
  return definition;
}

std::string TableDefinition::create(const std::string& sql_name) const {
  std::vector<std::string> items;
  items.reserve(columns.size() + constraints.size());
  for (const ColumnDefinition& column : columns) {
    items.emplace_back(
        trim(fmt::format("{} {} {}", kDialect.quote(column.name), column.type, column.options)));
  }
  items.insert(items.end(), constraints.begin(), constraints.end());
  return fmt::format("CREATE TABLE {} ({})", sql_name, join(items, ", "));
}

std::vector<ColumnDefinition> TableDefinition::stored_columns() const {
  std::vector<ColumnDefinition> stored;
  std::ranges::copy_if(columns, std::back_inserter(stored), &ColumnDefinition::stored);
  return stored;
}

std::vector<ForeignKey> TableDefinition::foreign_keys() const {
  std::vector<ForeignKey> keys;
  for (const std::string& constraint : constraints) {
    if (!constraint.starts_with("FOREIGN KEY")) continue;
    const std::vector<sql::Token> tokens = sql::tokenize(constraint, kDialect);
    auto parent = tokens.end() - 1;
    while (!parent->is("(")) --parent;
    --parent;
    keys.push_back({names_in(tokens), parent->spelled(), names_in({parent, tokens.end()})});
  }
  return keys;
}

std::string with_columns_renamed(const std::string& text, const Renames& renames) {
  const std::vector<sql::Token> tokens = sql::tokenize(text, kDialect);
  std::string renamed;
  std::size_t copied = 0;
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size() && !tokens[i].is("REFERENCES"); ++i) {
    const sql::Token& token = tokens[i];
    if (token.is_one_of("( )")) depth += token.is("(") ? 1 : -1;
    const auto name = renames.find(to_lower(token.spelled()));
    if (depth == 0 || name == renames.end() || token.kind == sql::Token::Kind::kString ||
        tokens[i - 1].is_one_of("AS .") || sql::is_at(tokens, i + 1, "(")) {
      continue;
    }
    const auto start = static_cast<std::size_t>(token.text.data() - text.data());
    renamed.append(text, copied, start - copied).append(kDialect.quote(name->second));
    copied = start + token.text.size();
  }
  return renamed.append(text, copied);
}

}  // namespace agents::engines::duckdb
