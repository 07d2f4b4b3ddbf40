#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "agents/result.hpp"
#include "base/os/alarm.hpp"
#include "base/os/file.hpp"

namespace agents::rpc {

// Carries one message on each line. One thread receives; any number may send.
class LineChannel {
 public:
  static constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20U;

  struct Line {
    std::string text;
    bool too_long = false;  // It was skipped, and `text` is empty.
  };

  LineChannel(File input, File output) : input_(std::move(input)), output_(std::move(output)) {}

  // The next line that is not blank. Nothing at the end of the input, or once a stop is requested.
  Result<std::optional<Line>> receive(const std::stop_token& stop);
  // `message` holds no line end.
  Result<void> send(std::string message);
  // Waits until nobody is left to read the output, and says so; or until a stop is requested.
  [[nodiscard]] bool await_hangup(const std::stop_token& stop) const;

 private:
  // Says whether there was more to read.
  Result<bool> refill(const std::stop_token& stop);

  File input_;
  File output_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  bool ended_ = false;
  std::stop_token watched_stop_;
  std::optional<Alarm> alarm_;  // For that.
  std::mutex sending_;
};

struct StandardStreams {
  File input;
  File output;
};

// Takes standard input and output for a protocol. From now on, whatever else this process or a
// child prints goes to standard error, and whatever else reads finds nothing.
Result<StandardStreams> take_standard_streams();

}  // namespace agents::rpc
