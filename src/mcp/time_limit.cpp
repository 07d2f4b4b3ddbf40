#include "mcp/time_limit.hpp"

#include <fmt/core.h>

#include "base/advice.hpp"
#include "base/pause.hpp"

namespace agents::mcp {

TimeLimit::TimeLimit(std::chrono::milliseconds limit, const Context& outer)
    : limit_(limit), outer_(outer), relay_(outer.stop_token(), [this] { stop_.request_stop(); }) {
  if (limit.count() > 0) timer_ = std::jthread(std::bind_front(&TimeLimit::watch, this));
}

Error TimeLimit::explain(Error error) const {
  if (error.code != ErrorCode::kCancelled || !stop_.stop_requested() || !outer_.check()) {
    return error;
  }
  error.code = ErrorCode::kTimeout;
  error.cause += fmt::format("{}it took longer than {} s", error.cause.empty() ? "" : "; ",
                             std::chrono::duration<double>(limit_).count());
  advise_also(error, "narrow it, or ask the person to raise this server's timeout");
  return error;
}

void TimeLimit::begin(std::string_view label, std::uint64_t expected_bytes) {
  last_progress_ = Clock::now();
  outer_.begin(label, expected_bytes);
}

void TimeLimit::advance(std::uint64_t bytes) {
  last_progress_ = Clock::now();
  outer_.advance(bytes);
}

void TimeLimit::watch(const std::stop_token& finished) {
  while (Clock::now() < last_progress_.load() + limit_) {
    if (!pause_for(last_progress_.load() + limit_ - Clock::now(), finished)) return;
  }
  stop_.request_stop();
}

}  // namespace agents::mcp
