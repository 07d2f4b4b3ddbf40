#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace agents::mcp {

// What the model should know beside a tool's result. A note waits for the next result that is
// sent, so a cancelled call loses none.
class Notes {
 public:
  void add(std::string note) { pending_.push_back(std::move(note)); }
  // One that makes no sense beside another result, so that drop_result() removes it. These come
  // before the others.
  void add_about_result(std::string note);
  void drop_result() { about_result_.clear(); }
  void warn(const std::vector<std::string>& warnings);

  // One on each line, within a bound; empty if there are none.
  [[nodiscard]] std::string take();

 private:
  std::vector<std::string> about_result_;
  std::vector<std::string> pending_;
};

// The JSON object with the notes in its first member, `note`, before any that is there already.
[[nodiscard]] std::string with_notes(std::string_view object, std::string_view notes);

}  // namespace agents::mcp
