#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/json_writer.hpp"
#include "base/os/child_process.hpp"
#include "drivers/dbx_client/settings.hpp"
#include "rpc/json.hpp"

namespace agents::drivers::dbx_client {

// Writes a request's params, as members of the open object.
using Params = std::function<void(JsonWriter&)>;

// An agent's process with one open connection, in either version of the protocol.
//
// An error that the agent reports is kEngine, kReadOnly, or kUnsupported for an unknown method, and
// leaves it usable. If it crashes, prints junk, misses a deadline or is interrupted, it is ended,
// and every later request fails in the same way.
class Agent {
 public:
  // The context's stop ends any later wait too.
  static Result<std::unique_ptr<Agent>> start(AgentSettings settings, const Context& context);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent();

  // A timeout of 0 means none. A number in the result that no double or 64-bit integer would give
  // back as written, such as 1.50, comes as a string.
  Result<rpc::Json> call(std::string_view method, const Params& params,
                         std::chrono::milliseconds timeout);
  // With the timeout for what is not a user's statement.
  Result<rpc::Json> call(std::string_view method, const Params& params = {});

  // As in sql::Connection.
  void interrupt(bool interrupted);

  [[nodiscard]] bool is_lost() const { return lost_.has_value(); }
  [[nodiscard]] const AgentSettings& settings() const { return settings_; }

 private:
  using Deadline = ChildProcess::Deadline;

  Agent(AgentSettings settings, std::unique_ptr<ChildProcess> process, std::stop_token stop);

  Result<void> open();
  Result<void> await_ready(Deadline deadline);
  Result<void> send(std::string_view method, const Params& params, Deadline deadline,
                    const std::stop_token& stop);
  Result<rpc::Json> receive_reply(Deadline deadline, const std::stop_token& stop);
  Result<std::string> receive_line(Deadline deadline, const std::stop_token& stop);
  void close();
  Failure lose(Error error, std::string_view method);

  AgentSettings settings_;
  std::unique_ptr<ChildProcess> process_;
  std::stop_token stop_;
  bool ready_ = false;
  bool connected_ = false;
  std::string session_;  // Empty in version 1.
  std::uint64_t last_id_ = 0;
  std::string received_;
  std::optional<Error> lost_;
  std::mutex interruption_mutex_;
  std::stop_source interruption_;
};

// The failure for a result that is not of the shape that the protocol gives it.
[[nodiscard]] Failure malformed(std::string_view method, std::string_view problem);

}  // namespace agents::drivers::dbx_client
