#include "cli/shared_options.hpp"

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::cli {
namespace {

// An unset shell variable must not turn "only this" into "everything".
Result<std::vector<std::string>> filled_values(const Arguments& arguments,
                                               const std::string& option) {
  std::vector<std::string> values = arguments.values(option);
  for (const std::string& value : values) {
    if (trim(value).empty()) return fail(ErrorCode::kUsage, "--" + option + " is empty");
  }
  return values;
}

}  // namespace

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

Result<OnConflict> on_conflict_of(const Arguments& arguments) {
  const std::string word = TRY(arguments.choice("on-conflict", {"stop", "skip", "overwrite"}));
  if (word == "stop") return OnConflict::kStop;
  return word == "skip" ? OnConflict::kSkip : OnConflict::kOverwrite;
}

Result<std::string> session_of(const Arguments& arguments) {
  return join(TRY(filled_values(arguments, "session")), "");
}

std::string inherited_session() {
  return environment_variable("AGENTS_SESSION").value_or("");
}

}  // namespace agents::cli
