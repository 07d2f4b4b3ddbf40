#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace agents::mcp {

enum class Mode {
  kDirect,    // Changes reach the resources, each after a checkpoint.
  kReadOnly,  // There are none.
  kSandbox,   // They go to sandboxes, which only a person commits.
};

struct ServerOptions {
  std::vector<std::string> selectors;
  std::string session;  // Of its steps. If it is empty, the server makes one up.
  Mode mode = Mode::kDirect;
  bool allow_remote_rollback = false;
  std::chrono::milliseconds timeout = std::chrono::minutes(2);  // See TimeLimit.
  std::size_t max_page_bytes = 0;  // To which `max_rows` may raise a page, if that is above one.
  // Shows a line to the person who started the server. Called from one thread at a time.
  std::function<void(std::string_view)> tell_person;

  // A sandbox holds nobody else's changes, wherever it is.
  [[nodiscard]] bool may_restore_remote() const {
    return allow_remote_rollback || mode == Mode::kSandbox;
  }
};

}  // namespace agents::mcp
