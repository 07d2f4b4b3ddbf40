#pragma once

#include "project/sources/source.hpp"

namespace agents::project {

// The databases that a database.yml has for one environment, the primary one first and without
// replicas. A file's path is absolute.
Result<std::vector<SourcedDatabase>> read_rails(const fs::path& root, const fs::path& file,
                                                std::string_view environment,
                                                const types::Dotenv& dotenv);

}  // namespace agents::project
