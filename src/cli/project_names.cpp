#include "cli/project_names.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "cli/shared_options.hpp"
#include "project/file/project_file.hpp"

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

Result<std::vector<std::string>> resources_meant(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  const bool has_last = std::ranges::count(arguments.operands, "last", to_lower) > 0;
  if (!has_last || arguments.has("resource")) return arguments.values("resource");
  if (const auto project = project_here(call.workspace)) return std::vector{project->name};
  // In a fresh clone, the last step of the state folder would be another project's.
  std::error_code gone;
  if (const auto root = project::described_root({fs::current_path(gone)})) {
    return fail(ErrorCode::kNotFound, "this project has no steps",
                "it has not been set up in " + quote(root->native()),
                "run `agents init` there; for a step of another project, give its id");
  }
  return {};
}

}  // namespace agents::cli
