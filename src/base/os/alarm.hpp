#pragma once

#include <sys/eventfd.h>

#include <functional>
#include <stop_token>

#include "base/os/file.hpp"

namespace agents {

// A descriptor that becomes readable when a stop is requested, so that poll() can wait for that.
class Alarm {
 public:
  explicit Alarm(const std::stop_token& stop)
      : event_(::eventfd(0, EFD_CLOEXEC), "an event"),
        wake_(stop, [this] { ::eventfd_write(event_.descriptor(), 1); }) {}

  // Negative, with errno set, if it could not be made.
  [[nodiscard]] int descriptor() const { return event_.descriptor(); }

 private:
  File event_;
  std::stop_callback<std::function<void()>> wake_;
};

}  // namespace agents
