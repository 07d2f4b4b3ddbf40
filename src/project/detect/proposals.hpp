#pragma once

#include <string>
#include <vector>

#include "project/detect/survey.hpp"
#include "project/file/project_file.hpp"

namespace agents::project {

// The project's own folder, without its dependencies and build output, and with its keys hidden.
[[nodiscard]] ResourceEntry folder_entry(const Survey& survey);

// The sessions, caches and queues of the framework in that folder. A table is never judged by its
// name alone, since no revert would bring it back.
[[nodiscard]] std::vector<std::string> volatile_tables(const Survey& survey,
                                                       const fs::path& folder);

}  // namespace agents::project
