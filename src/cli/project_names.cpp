#include "cli/project_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/shared_options.hpp"

namespace agents::cli {
namespace {

// The operands that may name a resource which exists, from the first up to the second.
std::pair<std::size_t, std::size_t> naming_operands(const Command& command,
                                                    const Arguments& arguments) {
  if (command.name == "resource add") return {1, arguments.has("update") ? 2 : 1};
  if (contains(command.operands, "SELECTOR")) {
    const std::size_t foreign = contains(command.operands, " -- ") ? arguments.after_dashes : 0;
    return {0, arguments.operands.size() - foreign};
  }
  return {0, command.operands.starts_with("NAME") || command.name == "diff" ? 1 : 0};
}

// Each value ends in a resource's name.
void complete_destinations(std::vector<std::string>& values, const Workspace& workspace) {
  const auto project = project_here(workspace);
  if (!project) return;
  for (std::string& value : values) {
    const std::size_t start = value.rfind('=') + 1;
    const std::string name = value.substr(start);
    if (!workspace.resource(name) && workspace.resource(project->name + "/" + name)) {
      value.insert(start, project->name + "/");
    }
  }
}

}  // namespace

Arguments with_project_names(const Command& command, Arguments arguments,
                             const Workspace& workspace) {
  if (arguments.has("into")) complete_destinations(arguments.options["into"], workspace);
  std::vector<std::string*> words;
  const auto [first, end] = naming_operands(command, arguments);
  for (std::size_t i = first; i < std::min(end, arguments.operands.size()); ++i) {
    words.push_back(&arguments.operands[i]);
  }
  if (arguments.has("resource")) {
    for (std::string& word : arguments.options["resource"]) words.push_back(&word);
  }
  // A path may follow a colon.
  const auto name_in = [](const std::string* word) { return word->substr(0, word->find(':')); };
  std::erase_if(words, [&](const std::string* word) { return contains(name_in(word), '/'); });
  const auto project = words.empty() ? std::nullopt : project_here(workspace);
  if (!project) return arguments;
  const bool takes_namespace = !contains(command.operands, "NAME");
  for (std::string* word : words) {
    const std::string name = name_in(word);
    const bool has_meaning = takes_namespace ? workspace.restricted_to({name}).has_value()
                                             : workspace.resource(name).has_value();
    if (!has_meaning && workspace.resource(project->name + "/" + name)) {
      word->insert(0, project->name + "/");
    }
  }
  return arguments;
}

std::vector<std::string> resources_meant(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  const bool has_last = std::ranges::count(arguments.operands, "last", to_lower) > 0;
  const auto project =
      has_last && !arguments.has("resource") ? project_here(call.workspace) : std::nullopt;
  return project ? std::vector{project->name} : arguments.values("resource");
}

}  // namespace agents::cli
