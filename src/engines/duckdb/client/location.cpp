#include "engines/duckdb/client/location.hpp"

#include <map>
#include <mutex>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/duckdb/client/instance.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr std::string_view kMemory = ":memory:";
constexpr std::string_view kMemoryFile = "memory.duckdb";

Result<fs::path> memory_file(const std::string& location, const fs::path& scratch) {
  static std::mutex mutex;
  static std::map<std::pair<fs::path, std::string>, TemporaryFolder> folders;
  const std::scoped_lock lock(mutex);
  auto found = folders.find({scratch, location});
  if (found == folders.end()) {
    TemporaryFolder folder = TRY(TemporaryFolder::create(scratch));
    TRY(Instance::open(folder.path() / kMemoryFile, scratch,
                       {{"storage_compatibility_version", "latest"}}));
    found = folders.emplace(std::pair(scratch, location), std::move(folder)).first;
  }
  return found->second.path() / kMemoryFile;
}

}  // namespace

Result<Location> locate(const HandlerConfig& config) {
  const auto setting = config.settings.find("path");
  if (setting == config.settings.end() || setting->second.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the resource names no database", {},
                on_command_line("give it a file, or :memory:, with --path"));
  }
  const std::string& typed = setting->second;
  if (typed.starts_with(kMemory)) {
    return Location{.text = typed == kMemory ? typed + config.name : typed};
  }
  const fs::path path = TRY(resolve_links(TRY(absolute_path(typed))));
  if (contains(path.native(), '?')) {
    return fail(ErrorCode::kInvalidArgument, quote(path.native()) + " has a '?' in it",
                "DuckDB takes that for the start of a URL's query, and keeps the WAL elsewhere",
                "rename the file or its folder");
  }
  return Location{.text = path, .path = path};
}

Result<fs::path> database_path(const HandlerConfig& config) {
  const Location location = TRY(locate(config));
  if (location.path.empty()) return memory_file(location.text, config.scratch);
  return location.path;
}

Result<fs::path> file_name(const HandlerConfig& config) {
  const Location location = TRY(locate(config));
  return location.path.empty() ? kMemoryFile : location.path.filename();
}

}  // namespace agents::engines::duckdb
