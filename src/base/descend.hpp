#pragma once

#include <optional>
#include <thread>
#include <type_traits>

#include "base/errors.hpp"

namespace agents {

namespace detail {
// How many calls of descend() are on this thread's stack.
inline unsigned& levels_on_stack() {
  thread_local unsigned levels = 0;
  return levels;
}
}  // namespace detail

// Calls the next level of a recursion whose depth the user's data decides. Now and then it goes on
// with the stack of a new thread, so no depth overflows one. `level` returns a Result.
template <class Function>
[[nodiscard]] std::invoke_result_t<Function> descend(const Function& level) {
  constexpr unsigned kLevelsPerStack = 128;
  return without_exceptions([&]() -> std::invoke_result_t<Function> {
    unsigned& levels = detail::levels_on_stack();
    if (levels == kLevelsPerStack) {
      std::optional<std::invoke_result_t<Function>> result;
      std::thread([&] { result.emplace(without_exceptions(level)); }).join();
      return std::move(*result);
    }
    ++levels;
    auto result = without_exceptions(level);
    --levels;
    return result;
  });
}

}  // namespace agents
