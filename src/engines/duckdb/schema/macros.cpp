#include "engines/duckdb/schema/macros.hpp"

#include "base/errors.hpp"

namespace agents::engines::duckdb {
namespace {

// The catalog leaves out the defaults of parameters. DuckDB tells them only when it rejects a
// call, by listing the overloads in order. Empty if it does not.
std::vector<std::string> parameter_lists(const Catalog& catalog, const Macro& macro) {
  const auto call = catalog.instance.link().prepare(
      fmt::format("{} {}(\"no such parameter\" := 0)", macro.gives_table ? "FROM" : "SELECT",
                  qualified(catalog.database, macro.schema, macro.name)));
  std::vector<std::string> lists;
  if (call) return lists;
  const std::string& message = call.error().message;
  const std::string opening = "\n\t" + macro.name;
  for (std::size_t at = message.find(opening + "("); at != std::string::npos;) {
    const std::size_t start = at + opening.size();
    at = message.find(opening + "(", start);
    lists.emplace_back(trim(message.substr(start, at - start)));
  }
  return lists;
}

}  // namespace

Result<std::vector<Macro>> list_macros(const Catalog& catalog) {
  std::vector<Macro> macros;
  std::vector<std::string> lists;
  for (const Row& row :
       TRY(catalog.list("functions",
                        "schema_name, function_name, comment, function_type = 'table_macro',"
                        " array_to_string(parameters, ', '), macro_definition",
                        "AND NOT internal ORDER BY 1, 2, 4, row_number() OVER ()"))) {
    const Macro macro{text_in(row[0]), text_in(row[1]), row[2], integer_in(row[3]) != 0};
    if (macros.empty() || macros.back().schema != macro.schema ||
        macros.back().name != macro.name || macros.back().gives_table != macro.gives_table) {
      lists = parameter_lists(catalog, macro);
      macros.push_back(macro);
    }
    std::vector<std::string>& overloads = macros.back().overloads;
    const std::string parameters =
        overloads.size() < lists.size() ? lists[overloads.size()] : "(" + text_in(row[4]) + ")";
    overloads.push_back(macro.gives_table
                            ? fmt::format("{} AS TABLE ({})", parameters, text_in(row[5]))
                            : fmt::format("{} AS {}", parameters, text_in(row[5])));
  }
  return macros;
}

}  // namespace agents::engines::duckdb
