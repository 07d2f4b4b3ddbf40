#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/handler.hpp"
#include "base/os/file.hpp"

// The files that confined SQL may read: those of HandlerConfig::readable that hold CSV or Parquet,
// with no link that leads out, and not hidden.
namespace agents::handlers {

// By its ending.
[[nodiscard]] bool names_data_file(std::string_view name);

// What a path or a glob in SQL stands for.
struct DataFiles {
  fs::path pattern;             // The same, but absolute.
  std::vector<fs::path> files;  // Empty unless there are some, and all may be read.
};

// As SQL that is not confined would take it: from the working folder.
[[nodiscard]] DataFiles data_files_here(const HandlerConfig& config, const std::string& typed,
                                        const Context& context);

// From the root of a folder, or from one of the two names that lead to it, as in "shop/data/a.csv".
// Fails if that could mean several. A path that is to be `stored` leads into no sandbox.
Result<DataFiles> find_data_files(const HandlerConfig& config, const std::string& typed,
                                  bool stored, const Context& context);

}  // namespace agents::handlers
