#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/os/child_process.hpp"
#include "base/os/temporary_folder.hpp"
#include "handlers/lsp/launch.hpp"
#include "rpc/message.hpp"

namespace agents::lsp {

// A server's process, and JSON-RPC with it. If it dies, stays silent or breaks the protocol, it is
// killed, and the error ends with its last lines on standard error.
class Connection {
 public:
  using Listener = std::function<void(const rpc::Message& notification)>;

  // The process gets a folder of its own for caches and temporary files.
  static Result<std::unique_ptr<Connection>> open(const Launch& launch, Listener listener);
  Connection(const Launch& launch, TemporaryFolder folder, std::unique_ptr<ChildProcess> child,
             Listener listener);
  // Asks the server to shut down, and kills it if it does not.
  ~Connection();

  [[nodiscard]] bool is_open() const { return child_->is_running(); }

  // `params` is JSON. A refusal is kUnsupported for an unknown method, and else kEngine.
  Result<rpc::Json> request(std::string_view method, std::string_view params,
                            const Context& context);
  Result<void> notify(std::string_view method, std::string_view params, const Context& context);

  // Takes in messages until `done`. `what` names the awaited thing in an error.
  Result<void> await(std::string_view what, const std::function<bool()>& done,
                     const Context& context);
  // The same for what may never come: it gives up after `patience`, without failing.
  Result<void> linger(std::chrono::milliseconds patience, const std::function<bool()>& done,
                      const Context& context);

 private:
  using Deadline = ChildProcess::Deadline;

  Deadline deadline() const { return ChildProcess::Clock::now() + timeout_; }
  Result<void> send(std::string_view message, const Context& context);
  Result<void> receive_until(const std::function<bool()>& done, Deadline deadline,
                             const Context& context);
  Result<void> take_in(std::string_view text, const Context& context);
  Result<void> or_give_up(Result<void> outcome, std::string_view awaited);

  std::string name_;
  std::chrono::seconds timeout_;
  bool confined_;
  TemporaryFolder folder_;
  std::unique_ptr<ChildProcess> child_;
  Listener listener_;
  std::string received_;
  std::int64_t last_id_ = 0;
  rpc::Json response_;  // To the last request; absent until it has come.
};

}  // namespace agents::lsp
