// Stands in for libFuzzer in the ordinary build: runs a target on each file of a folder.

#include <iostream>

#include "base/os/file.hpp"
#include "target.hpp"

int main(int count, char** arguments) {
  agents::fuzz::require(count == 2);
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(arguments[1])) {
    std::cerr << entry.path().filename() << '\n';
    const auto bytes = agents::read_file(entry.path());
    agents::fuzz::require(bytes.has_value());
    LLVMFuzzerTestOneInput(bytes->data(), bytes->size());
    ++replayed;
  }
  return replayed > 0 ? 0 : 1;
}
