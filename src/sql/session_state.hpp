#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect.hpp"

namespace agents::sql {

// What a client's statements have left on its connection, going by their words.
class SessionState {
 public:
  // Takes each statement that has succeeded.
  void note(std::string_view statement, const Dialect& dialect, bool in_transaction);
  // Takes one that is known to be a setting.
  void add_setting(std::string_view statement);

  // The statements that set a new connection up in the same way, in order. They only assign
  // constants to the session's settings.
  [[nodiscard]] const std::vector<std::string>& settings() const { return settings_; }
  // Whether there may be more than those bring back, such as a temporary table or a lock.
  [[nodiscard]] bool has_more() const { return has_more_; }
  void forget_more() { has_more_ = false; }

 private:
  std::vector<std::string> settings_;
  bool has_more_ = false;
};

}  // namespace agents::sql
