#include "base/errors.hpp"
#include "mcp/row_page.hpp"
#include "mcp/tools/tools.hpp"
#include "output/schema.hpp"

namespace agents::mcp {
namespace {

constexpr std::uint64_t kDefaultNames = 500;
constexpr std::uint64_t kDefaultRows = 100;

Result<ResourceHandle> resource_of(ToolCall& call) {
  return call.access.for_reading(call.arguments.text("resource"));
}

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
  return page_of("resources", found, call.arguments.window(kDefaultNames), write);
}

Result<std::string> read(ToolCall& call) {
  return call.show(TRY(read_page(TRY(resource_of(call)), call.arguments.text("path"),
                                 call.arguments.count("offset"), call.context)));
}

Result<std::string> list(ToolCall& call) {
  const std::vector<std::string> names =
      TRY(TRY(resource_of(call)).list_children(call.arguments.text("path"), call.context));
  return page_of("children", names, call.arguments.window(kDefaultNames),
                 [](JsonWriter& json, const std::string& name) { json.text(name); });
}

Result<std::string> describe(ToolCall& call) {
  std::string text;
  for (const TableInfo& table :
       TRY(TRY(resource_of(call)).describe(call.arguments.text("table"), call.context))) {
    text += (text.empty() ? "" : "\n") + output::render_table_info(table, {});
  }
  return call.show(text.empty() ? "There are no tables." : text);
}

Result<std::string> query(ToolCall& call) {
  call.context.begin("Running the query", 0);
  const ResourceHandle resource = TRY(resource_of(call));
  return call.timed([&](const Context& context) {
    return query_page(resource, call.arguments.text("sql"), call.arguments.window(kDefaultRows),
                      context);
  });
}

}  // namespace

std::vector<Tool> reading_tools() {
  return {{.name = "resources",
           .description = "List the databases, folders and files that you can reach. Start here: "
                          "the other tools take one of these names as `resource`.",
           .parameters = {kOffset},
           .run = resources},
          {.name = "read",
           .description = "Read a file, or a database's DDL. In an lsp resource, FILE gives its "
                          "diagnostics and outline, FILE# its text, and FILE#symbol the symbol's "
                          "definition and references.",
           .parameters = {kResource,
                          {.name = "path", .description = "Within a folder resource"},
                          {"offset", Parameter::Type::kCount, "In bytes"}},
           .run = read},
          {.name = "list",
           .description = "List a folder's entries, or a database's tables and views.",
           .parameters = {kResource, {"path"}, kRows, kOffset},
           .run = list},
          {.name = "describe",
           .description = "Show the columns, keys, indexes and triggers of a table, or of all.",
           .parameters = {kResource, {"table"}, kOffset},
           .run = describe},
          {.name = "query",
           .description = "Run one SQL statement that cannot write. To page, give it an ORDER BY.",
           .parameters = {kResource,
                          {.name = "sql", .required = true},
                          {"max_rows", Parameter::Type::kCount, "Default 100, at most 10000"},
                          {"offset", Parameter::Type::kCount, "Rows to skip"}},
           .run = query}};
}

}  // namespace agents::mcp
