#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agents/checkpointable.hpp"
#include "agents/resource.hpp"

// What the catalog holds.
namespace agents::catalog {

struct ResourceRecord : Resource {
  // For each field whose literal value is secret: the file in the secrets folder that holds it.
  // `fields` has the masked form.
  std::map<std::string, std::string> secret_files;
  // Where it was when it was registered, if the environment or a file has a say in that.
  std::string location;
  // For a clone: what it was copied from, and where that was.
  std::string original_id;
  std::string original_location;
  // For a sandbox: the checkpoint that becomes its base when the commit under way is finished.
  std::string next_base;

  [[nodiscard]] bool is_clone() const { return !sandbox_of.empty(); }
  // Being made, being removed or serving a dry run. Nothing lists it.
  [[nodiscard]] bool is_hidden_clone() const { return is_clone() && sandbox_base.empty(); }
};

// Its address and its key are among the fields, whose secrets are kept as a resource's are.
struct RemoteRecord {
  std::string name;
  FieldValues fields;
  std::map<std::string, std::string> secret_files;
};

// One resource in a checkpoint.
struct Member {
  std::string resource_id;
  std::string name;
  std::string type;
  std::string handler;  // The nearest type in its chain that has one.
  std::string location;
  Scope scope;
  Manifest manifest;
};

struct Checkpoint {
  std::int64_t sequence = 0;  // Grows with each checkpoint, whatever the clock does.
  std::string id;
  std::int64_t created_ms = 0;
  bool automatic = false;
  std::string message;
  std::uint64_t stored_bytes = 0;
  std::vector<Member> members;
  // For a state that is kept with steps, and has no row of its own: the checkpoints it goes with.
  std::vector<std::string> anchors;
  // The remote that it was pulled from. Then no member has the id of a resource of this machine.
  std::string origin;

  [[nodiscard]] const Member* member(std::string_view resource_id) const;
};

// A write, delete, run, tool call, commit, rollback, revert or undo.
struct Operation {
  std::int64_t number = 0;  // Grows with each.
  std::string before;       // The checkpoint that was taken for it.
  std::string id;
  std::string after_id;    // Names the states that it has left, as a checkpoint.
  std::string outside_id;  // Names what changed between the operations before it and itself.
  std::int64_t created_ms = 0;
  std::string command;
  std::string session;
  std::string prompt;
  bool isolated = false;
};

// Which operations to list.
struct OperationFilter {
  std::string resource_id;  // Any if empty,
  std::string session;      // and so here.
  std::int64_t below = INT64_MAX;
  std::int64_t limit = -1;  // None if negative.
};

// One resource's part in an operation.
struct Step {
  enum class State {
    kStarted,  // The resource may be anywhere between `before` and the goal.
    kDone,
    kClosed,  // Undone, or overtaken by a later rollback.
  };

  std::int64_t operation = 0;
  std::string resource_id;
  std::string kind;
  std::string before;          // The checkpoint that takes it back.
  std::string target;          // For a restore: the checkpoint being restored,
  std::string finish_command;  // and the command that does it.
  State state = State::kStarted;
  std::optional<Manifest> after;
  // The operation that had ended last when it began; 0 if there is none, or if the two overlap.
  std::int64_t previous = 0;
  // When, in milliseconds, but always later than the resource's step before, whatever the clock
  // does.
  std::int64_t ended = 0;

  [[nodiscard]] bool is_unfinished_restore() const {
    return state == State::kStarted && !target.empty();
  }
};

// A step of a coding agent's tool call, from when it begins until it has been judged.
struct CallStep {
  std::int64_t operation = 0;
  std::int64_t first = 0;  // The operation with which its call began.
  std::string id;          // The client's name for the call.
  bool running = true;     // The end of the call may still be reported.
};

// For a checkpoint or a step.
[[nodiscard]] std::string new_id();
[[nodiscard]] std::int64_t now_ms();

[[nodiscard]] std::string encode(const Manifest& manifest);
[[nodiscard]] std::string encode(const Scope& scope);
Result<Manifest> decode_manifest(std::string_view bytes);
Result<Scope> decode_scope(std::string_view bytes);

}  // namespace agents::catalog
