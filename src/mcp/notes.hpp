#pragma once

#include <string>
#include <vector>

namespace agents::mcp {

// What the model should know beside a tool's result. A note waits for the next result that is
// sent, so a cancelled call loses none.
class Notes {
 public:
  void add(std::string note) { pending_.push_back(std::move(note)); }
  // One that makes no sense beside another result, so that drop_result() removes it.
  void add_about_result(std::string note) { about_result_ = std::move(note); }
  void drop_result() { about_result_.clear(); }
  void warn(const std::vector<std::string>& warnings);

  // One on each line, within a bound; empty if there are none.
  [[nodiscard]] std::string take();

 private:
  std::string about_result_;
  std::vector<std::string> pending_;
};

}  // namespace agents::mcp
