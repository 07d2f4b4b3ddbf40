#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "output/registry.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> list_types(Invocation& call) {
  const TypeRegistryMap registry = TRY(call.workspace.types());
  call.console.present(count_of(registry.size(), "type"),
                       output::render_types(registry, call.console.style()), [&](JsonWriter& json) {
                         json.key("types").array(registry, [&](JsonWriter& out, const auto& entry) {
                           output::write_type(out, entry.second, registry);
                         });
                       });
  return ExitStatus::kDone;
}

Result<ExitStatus> show_type(Invocation& call) {
  const TypeRegistryMap registry = TRY(call.workspace.types());
  const ResourceTypeDefinition type = TRY(find_type(call.arguments.operand(0), registry));
  call.console.present(
      type.name, output::render_type(type, registry, call.console.style()),
      [&](JsonWriter& json) { output::write_type(json.key("type"), type, registry); });
  return ExitStatus::kDone;
}

Result<ExitStatus> add_type(Invocation& call) {
  const std::string file = call.arguments.operand(0);
  const std::string yaml = TRY(read_small_file(TRY(absolute_path(file))));
  const ResourceTypeDefinition type = TRY(
      retitled(parse_type_yaml(yaml, TRY(call.workspace.types())), "cannot read " + quote(file)));
  TRY(call.workspace.add_type(type));
  call.console.conclude("Added the type " + type.name + ".", {},
                        [&](JsonWriter& json) { json.key("name").text(type.name); });
  return ExitStatus::kDone;
}

Result<ExitStatus> remove_type(Invocation& call) {
  TRY(call.workspace.remove_type(call.arguments.operand(0)));
  call.console.conclude("Removed the type " + call.arguments.operand(0) + ".");
  return ExitStatus::kDone;
}

constexpr const char* kYamlExample =
    R"(A type inherits its parent's handler and fields. For example:

  name: sqlite.orders
  inherits: sqlite
  description: A shop's order database
  fields:
    path: {default: orders.db}
    team: {type: string, required: true, description: Who owns it})";

}  // namespace

std::vector<Command> type_commands() {
  return {{.name = "type list",
           .summary = "List the resource types",
           .examples = {"agents type list"},
           .run = list_types},
          {.name = "type show",
           .operands = "TYPE",
           .summary = "Show a type's ancestors and fields",
           .examples = {"agents type show sqlite"},
           .run = show_type},
          {.name = "type add",
           .operands = "FILE.yaml",
           .summary = "Register a type of your own",
           .details = kYamlExample,
           .examples = {"agents type add orders.yaml"},
           .run = add_type},
          {.name = "type remove",
           .operands = "TYPE",
           .summary = "Remove a type of your own",
           .examples = {"agents type remove sqlite.orders"},
           .run = remove_type}};
}

}  // namespace agents::cli
