#pragma once

#include <memory>
#include <string>

#include "base/os/child_process.hpp"

namespace agents::test {

// Debian's own, which has Debian's packages.
inline constexpr const char* kPython = "/usr/bin/python3";

// A program that uses a database while the test works on it. It ends with the object.
class Application {
 public:
  explicit Application(ChildProcess::Options options);

  // The next line that it prints. Throws if it has ended.
  std::string read_line();
  // Sends a line, and waits for one.
  std::string ask(const std::string& line);

 private:
  std::unique_ptr<ChildProcess> process_;
  std::string unread_;
};

}  // namespace agents::test
