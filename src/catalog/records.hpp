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
  // For a sandbox: the checkpoint that its last commit set out to restore into the original.
  std::string commit_target;

  [[nodiscard]] bool is_clone() const { return !sandbox_of.empty(); }
  // Being made, being removed or serving a dry run. Nothing lists it.
  [[nodiscard]] bool is_hidden_clone() const { return is_clone() && sandbox_base.empty(); }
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

  [[nodiscard]] const Member* member(std::string_view resource_id) const;
};

// One resource's part in a write, delete, run, commit, rollback or undo.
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

  [[nodiscard]] bool is_unfinished_restore() const {
    return state == State::kStarted && !target.empty();
  }
};

[[nodiscard]] std::string encode(const Manifest& manifest);
[[nodiscard]] std::string encode(const Scope& scope);
Result<Manifest> decode_manifest(std::string_view bytes);
Result<Scope> decode_scope(std::string_view bytes);

}  // namespace agents::catalog
