#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "rpc/line_channel.hpp"
#include "rpc/message.hpp"

namespace agents::rpc {

// What came of a request to the client.
struct Reply {
  std::int64_t id = 0;
  std::optional<Json> result;  // As Questions::await() gives it.
};

// A request that is being answered.
struct Call {
  const Message& request;
  std::stop_token stop;  // Requested when it is cancelled.
  // Sends a notification. For any thread.
  std::function<void(std::string_view method, std::string_view params)> notify;
  // Cancels the requests that run or wait in a queue.
  std::function<void(const std::string& queue)> cancel_queue;
  // Has the server go on as if its input had ended.
  std::function<void()> stop_reading;
  // Sends a request, and waits for the response. Only for a slow call.
  std::function<Reply(std::string_view method, std::string_view params,
                      std::chrono::milliseconds patience)>
      ask;
};

// The methods of one protocol.
class Service {
 public:
  virtual ~Service() = default;

  // Slow requests are answered on other threads: those of one queue one at a time and in order, and
  // different queues at once. The others are answered as they arrive, perhaps while slow ones run.
  [[nodiscard]] virtual bool is_slow(const Message& request) const = 0;
  [[nodiscard]] virtual std::string queue_of(const Message& /*request*/) const { return {}; }
  [[nodiscard]] virtual Answer answer(const Call& call) = 0;
  // The id of the request that a notification cancels; absent for any other notification.
  [[nodiscard]] virtual Json cancelled_by(const Message& notification) const = 0;
  // The line that carries an answer, also to a malformed message.
  [[nodiscard]] virtual std::string encode(const Message& request, const Answer& answer) const {
    return encode_response(request.id, answer);
  }
};

struct ServerOptions {
  bool answers_cancelled = false;  // Otherwise a cancelled request gets no response.
  bool takes_unversioned = false;  // See Message::versioned.
  // Once the input has ended, this long without an answer cancels what is pending.
  std::optional<std::chrono::milliseconds> patience_at_end;
};

// Answers until the input has ended and nothing is pending. A stop, or an output that fails or
// has lost its reader, cancels what is pending instead. A malformed line gets an error, and the
// server goes on.
Result<void> serve(LineChannel& channel, Service& service, const std::stop_token& stop,
                   const ServerOptions& options = {});

}  // namespace agents::rpc
