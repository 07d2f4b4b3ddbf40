#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "agents/result.hpp"
#include "base/os/file.hpp"

namespace agents {

// A program that stays, and is talked to through its standard input and output. It has a process
// group of its own, which ends with this object; and it is killed if this process dies.
//
// Use from one thread at a time. To end another thread's wait, request its stop.
class ChildProcess {
 public:
  using Clock = std::chrono::steady_clock;
  using Deadline = Clock::time_point;
  static constexpr Deadline kNever = Deadline::max();

  // No shell is involved. Other users can see the arguments, so they must hold no secret.
  struct Options {
    std::vector<std::string> arguments;              // The first is looked up on the PATH.
    std::filesystem::path folder;                    // Where it runs; empty for here.
    std::map<std::string, std::string> environment;  // On top of this process's.
    bool moves_bulk = false;  // Its pipes get more room, so that each side waits less often.
  };

  // Fails with kNotFound if there is no such program or folder.
  static Result<std::unique_ptr<ChildProcess>> start(Options options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Kills it, unless finish() has been called.
  ~ChildProcess();

  // Fails with kTimeout, kCancelled, or kIo if the program has ended; some bytes may have been
  // written by then. What the program prints meanwhile is kept for read(), so neither side waits
  // for the other.
  Result<void> write(std::string_view bytes, Deadline deadline, const std::stop_token& stop);
  // Appends at least one byte to `buffer`, or gives false at the end of the output. Fails with
  // kTimeout once the deadline has passed, even if there is more to read, or with kCancelled.
  Result<bool> read(std::string& buffer, Deadline deadline, const std::stop_token& stop);
  // The same into a buffer, of which it says how much it has filled; 0 means the end.
  Result<std::size_t> read(std::span<char> buffer, Deadline deadline, const std::stop_token& stop);

  // Closes its input, gives it `grace` to end, then kills its group. Gives its exit status, or 128
  // plus the number of the signal that ended it; a further call gives the same.
  int finish(std::chrono::milliseconds grace);

  [[nodiscard]] bool is_running() const;
  [[nodiscard]] pid_t id() const { return id_; }
  // Its last lines on standard error, as it wrote them. Complete after finish().
  [[nodiscard]] std::string stderr_tail(std::size_t lines = 20) const;

 private:
  explicit ChildProcess(std::string name) : name_(std::move(name)) {}
  Result<void> launch(Options& options);
  void collect_errors(const File& errors);
  // These take what there is to read.
  void take_output(std::string& buffer);
  std::size_t take_output(std::span<char> buffer);

  std::string name_;
  pid_t id_ = 0;
  std::optional<int> status_;
  File exit_;  // Readable once it has ended.
  File input_;
  File input_reader_;  // While this is open, writing raises no SIGPIPE.
  File output_;        // Closed at its end.
  std::string unread_;
  mutable std::mutex errors_mutex_;
  std::string errors_;
  std::thread keeper_;
};

}  // namespace agents
