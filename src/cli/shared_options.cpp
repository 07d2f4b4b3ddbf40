#include "cli/shared_options.hpp"

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::cli {

Result<std::vector<std::string>> filled_values(const Arguments& arguments,
                                               const std::string& option) {
  std::vector<std::string> values = arguments.values(option);
  for (const std::string& value : values) {
    if (trim(value).empty()) return fail(ErrorCode::kUsage, "--" + option + " is empty");
  }
  return values;
}

Option resource_option() {
  return {"resource", "NAME", "Only this resource", '\0', true};
}

Option table_option() {
  return {"table", "TABLE", "Only this table, or those that match a pattern", '\0', true};
}

Option path_option() {
  return {"path", "PATH", "Only this file, folder or pattern, within its resource", '\0', true};
}

Option on_conflict_option() {
  return {"on-conflict", "CHOICE", "stop (default), skip what conflicts, or overwrite it"};
}

Option yes_option() {
  return {"yes", "", "Do not ask; needed in a script for a server on another machine", 'y'};
}

Result<Selection> selection_of(const Arguments& arguments) {
  Selection selection;
  selection.tables = TRY(filled_values(arguments, "table"));
  selection.paths = TRY(filled_values(arguments, "path"));
  selection.columns = TRY(filled_values(arguments, "column"));
  selection.where = join(TRY(filled_values(arguments, "where")), "");
  return selection;
}

Result<std::map<std::string, std::string>> into_of(const Arguments& arguments) {
  std::map<std::string, std::string> into;
  for (const std::string& value : TRY(filled_values(arguments, "into"))) {
    const std::size_t mark = value.rfind('=');
    const bool is_bare = mark == std::string::npos;
    if (mark == 0 || value.ends_with('=')) {
      return fail(ErrorCode::kUsage, "--into takes MEMBER=RESOURCE, or RESOURCE");
    }
    const std::string member = is_bare ? "=" + value : value.substr(0, mark);
    if (!into.emplace(member, value.substr(is_bare ? 0 : mark + 1)).second) {
      return fail(ErrorCode::kUsage, quote(is_bare ? value : member) + " is named twice");
    }
  }
  return into;
}

Result<OnConflict> on_conflict_of(const Arguments& arguments) {
  const std::string word = TRY(arguments.choice("on-conflict", {"stop", "skip", "overwrite"}));
  if (word == "stop") return OnConflict::kStop;
  return word == "skip" ? OnConflict::kSkip : OnConflict::kOverwrite;
}

Result<std::string> session_of(const Arguments& arguments) {
  return join(TRY(filled_values(arguments, "session")), "");
}

std::optional<ProjectRecord> project_here(const Workspace& workspace) {
  // If the catalog cannot be read, the command itself says so.
  return workspace.project_at(".").value_or(std::nullopt);
}

std::string selector_of(const Invocation& call) {
  if (!call.arguments.operands.empty()) return call.arguments.operand(0);
  return project_here(call.workspace).value_or(ProjectRecord()).name;
}

Result<std::vector<std::string>> required_selectors(const Invocation& call, std::size_t others) {
  std::vector<std::string> selectors = call.arguments.operands;
  selectors.resize(selectors.size() - others);
  if (!selectors.empty()) return selectors;
  if (const auto project = project_here(call.workspace)) return std::vector{project->name};
  return fail(ErrorCode::kUsage, "SELECTOR is missing", {},
              "name a resource or a namespace, or make this folder a project with: agents init");
}

std::string inherited_session() {
  return environment_variable("AGENTS_SESSION").value_or("");
}

}  // namespace agents::cli
