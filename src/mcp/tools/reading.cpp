#include "base/errors.hpp"
#include "mcp/row_page.hpp"
#include "mcp/tools/tools.hpp"
#include "output/schema.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultNames = 500;
constexpr std::uint64_t kDefaultRows = 100;

Result<std::string> resources(ToolCall& call) {
  std::vector<std::pair<Resource, std::optional<std::string>>> found;
  for (const Resource& resource : TRY(call.access.resources())) {
    found.emplace_back(resource, TRY(call.access.sandbox_of(resource)));
  }
  const auto write = [&](JsonWriter& json, const auto& each) {
    const auto& [resource, sandbox] = each;
    json.begin_object().key("name").text(resource.name).key("type").text(resource.type);
    json.key("read_only").boolean(resource.read_only || call.options.mode == Mode::kReadOnly);
    if (sandbox) json.key("sandbox").text(*sandbox);
    json.end_object();
  };
  return page_of("resources", found, call.window(kDefaultNames), write);
}

Result<std::string> describe(ToolCall& call) {
  std::string text;
  for (const TableInfo& table :
       TRY(TRY(call.resource()).describe(call.arguments.text("table"), call.context))) {
    text += (text.empty() ? "" : "\n") + output::render_table_info(table, {});
  }
  return call.show(text.empty() ? "There are no tables." : text);
}

Result<std::string> query(ToolCall& call) {
  call.context.begin("Running the query", 0);
  const ResourceHandle resource = TRY(call.resource());
  return call.timed([&](const Context& context) {
    return query_page(resource, call.arguments.text("sql"), call.window(kDefaultRows), context);
  });
}

}  // namespace

std::vector<Tool> reading_tools() {
  return {
      {.name = "resources",
       .description = "List the databases, folders and files that you can reach. Start here: "
                      "the other tools take one of these names as `resource`.",
       .parameters = {kOffset},
       .run = resources},
      {.name = "describe",
       .description = "Show the columns, keys, indexes and triggers of a table, or of all.",
       .parameters = {kResource, {"table"}, kAt, kOffset},
       .run = describe,
       .gives_text = true},
      {.name = "query",
       .description = "Run one SQL statement that cannot write. To page, give it an ORDER BY. "
                      "DuckDB also reads the folders' CSV and Parquet files: FROM 'data/a.csv'.",
       .parameters = {kResource,
                      {.name = "sql", .required = true},
                      {"max_rows", Parameter::Type::kCount, "Default 100"},
                      kAt,
                      kOffset},
       .run = query}};
}

}  // namespace agents::mcp
