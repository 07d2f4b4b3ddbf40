// Only this file is compiled with the checkout's path, so the others' objects can be shared.

#include "support/world.hpp"

namespace agents::test {

std::string bin_folder() {
  return AGENTS_BIN_DIR;
}

std::string source_folder() {
  return AGENTS_SOURCE_DIR;
}

}  // namespace agents::test
