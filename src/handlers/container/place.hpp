#pragma once

#include <string>

#include "handlers/container/client.hpp"

namespace agents::handlers::container {

// Where a path leads. What does not exist of it is taken as it is.
struct Place {
  std::string entry;   // With links resolved, but for one at the end: what a delete removes.
  std::string target;  // With that one too: what a write replaces.
  bool exists = false;
  bool is_file = false;  // Said of the target, as is the next.
  bool is_other = false;
  bool may_create = false;  // The nearest folder that exists can be written in.
  std::string mount_table;
};

Result<Place> locate(const Shell& shell, const std::string& path, const Context& context);

}  // namespace agents::handlers::container
