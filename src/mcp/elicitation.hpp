#pragma once

#include <atomic>
#include <deque>
#include <string>

#include "agents/result.hpp"
#include "base/json_writer.hpp"
#include "mcp/revision.hpp"
#include "rpc/server.hpp"

// Questions that the client puts to the person. An answer comes from the protocol, beside the
// arguments of a tool, so the model cannot give one.
namespace agents::mcp {

// What the server remembers from one call to the next.
class Elicitation {
 public:
  // For `initialize`, which may come while a tool runs.
  void greet(const rpc::Json& capabilities);

 private:
  friend class Confirmation;

  // A question that went out as the result of a call. The client repeats that with the answer.
  struct Ticket {
    std::string state;
    std::string call;  // The digest of the tool's name and arguments.
  };

  std::atomic<bool> offered_at_handshake_ = false;
  std::deque<Ticket> tickets_;
};

// The person's yes to one call of a tool.
class Confirmation {
 public:
  // The arguments must outlive it.
  Confirmation(Elicitation& elicitation, const rpc::Call& call, Era era);

  // Whether the client can ask at all.
  [[nodiscard]] bool is_offered() const;
  // Whether the call is the repetition that brings the answer.
  [[nodiscard]] bool is_answered() const { return !answer_.is_absent(); }

  // Succeeds if the person agrees. The tool must end with any failure, having changed nothing:
  // that is also how the question gets out where the server cannot send requests.
  Result<void> ask(const std::string& question);
  // The same for a call that is_answered().
  Result<void> answer() const;

  // If the question has yet to go out, writes it as the members of the call's result.
  bool write_question(JsonWriter& result);

 private:
  Elicitation& elicitation_;
  const rpc::Call& call_;
  Era era_;
  rpc::Json answer_;
  std::string unsent_;
};

}  // namespace agents::mcp
