#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

#include "agents/context.hpp"

namespace agents::mcp {

// Cancels work that reports no progress for too long. A statement reports none while it runs, on
// any engine; a checkpoint or a script of many statements does, and may take longer.
class TimeLimit final : public Progress {
 public:
  // A limit of 0 means none. `outer` must outlive it.
  TimeLimit(std::chrono::milliseconds limit, const Context& outer);

  // For the work; valid as long as this object.
  [[nodiscard]] Context context() { return {stop_.get_token(), this}; }
  // The work's error, or the timeout that is behind it.
  [[nodiscard]] Error explain(Error error) const;

  void begin(std::string_view label, std::uint64_t expected_bytes) override;
  void advance(std::uint64_t bytes) override;

 private:
  using Clock = std::chrono::steady_clock;

  void watch(const std::stop_token& finished);

  std::chrono::milliseconds limit_;
  const Context& outer_;
  std::atomic<Clock::time_point> last_progress_ = Clock::now();
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> relay_;
  std::jthread timer_;
};

}  // namespace agents::mcp
