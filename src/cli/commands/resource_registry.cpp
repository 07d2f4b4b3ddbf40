#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "output/registry.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> list_resources(Invocation& call) {
  const std::vector<Resource> resources =
      TRY(call.workspace.list_resources(call.arguments.value("type")));
  if (call.console.json()) {
    call.console.print_json(count_of(resources.size(), "resource"), [&](JsonWriter& json) {
      json.key("resources").array(resources, output::write_resource);
    });
  } else if (resources.empty()) {
    call.console.say("There are no resources. Add one with: agents resource add TYPE NAME");
  } else {
    call.console.print(output::render_resources(resources, call.console.style()));
  }
  return ExitStatus::kDone;
}

Result<ExitStatus> show_resource(Invocation& call) {
  const Resource resource = TRY(call.workspace.find_resource(call.arguments.operand(0)));
  call.console.present(
      resource.name, output::render_resource(resource, call.console.style()),
      [&](JsonWriter& json) { output::write_resource(json.key("resource"), resource); });
  return ExitStatus::kDone;
}

Result<ExitStatus> test_resource(Invocation& call) {
  const ResourceHandle resource = TRY(call.resource());
  const std::string message =
      resource.name() + " is reachable: " + TRY(resource.test(call.context));
  call.console.present(message, printable(message) + "\n");
  return ExitStatus::kDone;
}

Result<ExitStatus> remove_resource(Invocation& call) {
  const Resource resource = TRY(call.workspace.find_resource(call.arguments.operand(0)));
  if (resource.sandbox_of.empty()) {
    TRY(call.workspace.remove_resource(resource.name));
    call.console.conclude("Removed " + resource.name +
                          ". Its data and its checkpoints are untouched.");
  } else if (const auto discarded = call.workspace.discard_sandbox(resource.name, call.context)) {
    call.console.conclude("Removed " + resource.name + " and its copy of the data.");
  } else {
    TRY(call.context.check());
    TRY(call.workspace.remove_resource(resource.name));
    call.console.conclude(
        "Removed " + resource.name + ".",
        {"its copy of the data is left to `agents gc`: " + discarded.error().cause});
  }
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> resource_registry_commands() {
  return {{.name = "resource list",
           .summary = "List the resources",
           .examples = {"agents resource list --type database"},
           .options = {{"type", "TYPE", "Only this type and its subtypes"}},
           .run = list_resources},
          {.name = "resource show",
           .operands = "NAME",
           .summary = "Show a resource's fields, with secrets masked",
           .examples = {"agents resource show shop/db"},
           .run = show_resource},
          {.name = "resource test",
           .operands = "NAME",
           .summary = "Check that a resource can be reached",
           .examples = {"agents resource test shop/db"},
           .run = test_resource},
          {.name = "resource remove",
           .operands = "NAME",
           .summary = "Forget a resource, leaving its data and checkpoints",
           .examples = {"agents resource remove shop/db"},
           .run = remove_resource}};
}

}  // namespace agents::cli
