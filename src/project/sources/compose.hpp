#pragma once

#include "project/sources/source.hpp"

namespace agents::project {

struct ComposeService {
  SourcedDatabase database;            // As this machine reaches it, through its published port.
  std::vector<std::string> hosts;      // The names by which other containers reach it.
  bool names_database = false;         // Or else it has the image's default one, if any.
  std::vector<fs::path> data_folders;  // The server's own files, where they are mounted from.
};

// The PostgreSQL, MySQL and MariaDB servers of a Compose file and of its override file.
Result<std::vector<ComposeService>> read_compose(const fs::path& root, const fs::path& file,
                                                 const types::Dotenv& dotenv);

}  // namespace agents::project
