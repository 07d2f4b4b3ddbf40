#include "base/text.hpp"
#include "cli/at.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/rows.hpp"
#include "output/schema.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> query(Invocation& call) {
  QueryOptions options;
  options.max_rows = TRY(call.arguments.count("max-rows")).value_or(options.max_rows);
  options.timeout = TRY(call.arguments.duration("timeout", true)).value_or(options.timeout);
  const std::string format = TRY(call.arguments.choice("format", {"table", "csv", "json"}));
  const ResourceHandle resource = TRY(as_asked(call, call.arguments.operand(0)));
  const auto printer =
      row_printer(call.console.json() ? "json" : format, call.console, resource.moment());
  TRY(resource.query_to(call.arguments.operand(1), *printer, options, call.context));
  return ExitStatus::kDone;
}

Result<ExitStatus> describe(Invocation& call) {
  const std::string format = TRY(call.arguments.choice("format", {"text", "json", "mermaid"}));
  if (format == "json") call.console.use_json();
  const ResourceHandle resource = TRY(as_asked(call, call.arguments.operand(0)));
  const std::vector<TableInfo> tables =
      TRY(resource.describe(call.arguments.operand(1), call.context));
  std::vector<std::string> blocks;
  blocks.reserve(tables.size());
  for (const TableInfo& table : tables) {
    blocks.push_back(output::render_table_info(table, call.console.style()));
  }
  const std::string text = format == "mermaid" ? to_mermaid(tables) : join(blocks, "\n");
  call.console.present(count_of(tables.size(), "table"), text, [&](JsonWriter& json) {
    json.key("tables").array(tables, output::write_table_info);
    if (format == "mermaid") json.key("mermaid").text(text);
    write_at(json, resource.moment());
  });
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> resource_sql_commands() {
  return {{.name = "resource query",
           .operands = "NAME SQL",
           .summary = "Run one SQL statement that cannot write",
           .examples =
               {"agents resource query shop/db 'SELECT * FROM orders' --max-rows 20",
                "agents resource query shop/db 'SELECT * FROM orders' --format csv > orders.csv",
                "agents resource query shop/db 'SELECT * FROM orders' --at 2h"},
           .options = {{"max-rows", "N", "Stop after N rows (default 10000)"},
                       {"timeout", "S", "Stop after S seconds"},
                       {"format", "FORMAT", "table (default), csv or json"},
                       at_option()},
           .run = query},
          {.name = "resource describe",
           .operands = "NAME [TABLE]",
           .summary = "Show tables with their columns, keys, indexes and triggers",
           .examples = {"agents resource describe shop/db orders",
                        "agents resource describe shop/db --format mermaid"},
           .options = {{"format", "FORMAT", "text (default), json, or mermaid for an ER diagram"},
                       at_option()},
           .run = describe}};
}

}  // namespace agents::cli
