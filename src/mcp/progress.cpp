#include "mcp/progress.hpp"

#include <fmt/core.h>

#include "base/json_writer.hpp"
#include "base/text.hpp"

namespace agents::mcp {
namespace {

constexpr std::chrono::milliseconds kInterval{100};

}  // namespace

ProgressReporter::ProgressReporter(const rpc::Call& call)
    : call_(call), token_(call.request.params["_meta"]["progressToken"]) {}

Context ProgressReporter::context() {
  return {call_.stop, token_.text() || token_.integer() ? this : nullptr};
}

void ProgressReporter::begin(std::string_view label, std::uint64_t expected_bytes) {
  const std::scoped_lock lock(mutex_);
  label_ = label;
  expected_in_stage_ = expected_bytes;
  done_in_stage_ = 0;
  report_if_due();
}

void ProgressReporter::advance(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  done_in_stage_ += bytes;
  progress_ += bytes;
  report_if_due();
}

void ProgressReporter::report_if_due() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_report_ || call_.stop.stop_requested()) return;
  next_report_ = now + kInterval;
  std::string message = label_;
  if (done_in_stage_ > 0) message += ": " + human_size(done_in_stage_);
  if (done_in_stage_ > 0 && done_in_stage_ <= expected_in_stage_) {
    message += " of " + human_size(expected_in_stage_);
  }
  call_.notify("notifications/progress",
               fmt::format(R"({{"progressToken":{},"progress":{},"message":{}}})", token_.dump(),
                           ++progress_, JsonWriter().text(message).take()));
}

}  // namespace agents::mcp
