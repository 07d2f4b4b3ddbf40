#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hooks/reply.hpp"

namespace agents::hooks {

using Notes = std::vector<std::string>;

// What one hook leaves for the next, in a small file of the state folder. It is no part of the
// history, and if it cannot be read or written, it acts as if it were empty.
class Notebook {
 public:
  explicit Notebook(const fs::path& home) : path_(home / "scratch/hooks.json") {}

  // A client may pass one event to the project's hook and to the user's. True for the second.
  [[nodiscard]] bool is_repeat(std::string_view event_text, HookLevel level) const;

  // What to say in reply to the event: these notes, after the session's earlier ones. Those for
  // somebody whom the reply cannot reach are kept until one can.
  [[nodiscard]] ToEach<std::string> pass_on(const Event& event, ToEach<Notes> notes) const;

 private:
  fs::path path_;
};

// Those of the notes that the reply to the event can carry.
[[nodiscard]] ToEach<std::string> words_for(const Event& event, const ToEach<Notes>& notes);

}  // namespace agents::hooks
