#include "engines/duckdb/client/library.hpp"

#include "base/os/file_system.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::engines::duckdb::c {
namespace {

std::vector<std::string> candidates() {
  const std::string chosen = environment_variable("AGENTS_DUCKDB_LIBRARY").value_or("");
  if (!chosen.empty()) return {chosen};
  const fs::path program = path_of_this_program();
  if (program.empty()) return {"libduckdb.so"};
  // An installation and the build folder both have this layout, so either can be moved.
  return {program.parent_path().parent_path() / "lib/agents/libduckdb.so", "libduckdb.so"};
}

Result<Api> find_library() {
  std::vector<std::string> problems;
  for (const std::string& path : candidates()) {
    Api found(path);
    if (found.problem().empty()) return found;
    problems.push_back(found.problem());
  }
  return fail(ErrorCode::kUnsupported, "DuckDB's library is not installed", join(problems, "; "),
              "install libduckdb.so 1.4 or newer and, if it lies outside the system's folders, "
              "name it in $AGENTS_DUCKDB_LIBRARY; in a checkout, scripts/setup fetches it");
}

const Result<Api>& library() {
  static const Result<Api> kLibrary = find_library();
  return kLibrary;
}

}  // namespace

Result<void> load() {
  if (!library()) return Failure(library().error());
  return {};
}

const Api& api() {
  return *library();
}

}  // namespace agents::engines::duckdb::c
