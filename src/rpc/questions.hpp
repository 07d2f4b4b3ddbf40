#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

#include "rpc/message.hpp"

namespace agents::rpc {

// The requests that a server has sent to its client, and awaits the responses to. For any thread.
class Questions {
 public:
  // The id for a new request.
  [[nodiscard]] std::int64_t open();
  // Its `result`, which is absent if the client has answered with an error. Nothing if a stop is
  // requested, the time runs out or the input ends first. A later response is dropped.
  [[nodiscard]] std::optional<Json> await(std::int64_t id, std::chrono::milliseconds patience,
                                          const std::stop_token& stop);

  void take(const Message& response);
  void end_input();

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::int64_t, std::optional<Json>> open_;
  std::int64_t last_id_ = 0;
  bool input_ended_ = false;
};

}  // namespace agents::rpc
