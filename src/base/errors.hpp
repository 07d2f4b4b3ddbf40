#pragma once

#include <cerrno>
#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "agents/result.hpp"
#include "base/advice.hpp"

// The value of a Result, or an early return with its error.
#define TRY(...) AGENTS_TRY_NUMBERED(__COUNTER__, __VA_ARGS__)
#define AGENTS_TRY_NUMBERED(number, ...) AGENTS_TRY(number, __VA_ARGS__)
#define AGENTS_TRY(number, ...)                                                     \
  __extension__({                                                                   \
    auto tried_##number = (__VA_ARGS__);                                            \
    if (!tried_##number) return ::agents::detail::PassedUp{tried_##number.error()}; \
    ::agents::detail::take(tried_##number);                                         \
  })

namespace agents {

namespace detail {
// Out of line, since there is one in every TRY.
struct PassedUp {
  Error& error;

  template <class T>
  [[gnu::cold, gnu::noinline]] operator Result<T>() const {  // NOLINT(google-explicit-constructor)
    return Failure(std::move(error));
  }
};

template <class T>
T take(Result<T>& result) {
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}
}  // namespace detail

// A failure whose code and cause come from an errno value.
[[nodiscard]] Failure os_failure(int error_number, std::string message);

// The same for the call that has just failed: "cannot ACTION 'PATH'".
[[nodiscard]] Failure cannot(std::string_view action, std::string_view path);

// The error under a new headline. Its old message moves into the cause, and `advice` fills in if it
// has none.
[[nodiscard]] Error retitled(Error error, std::string message, Advice advice = {});

template <class T>
Result<T> retitled(Result<T> result, std::string message, Advice advice = {}) {
  if (result) return result;
  return Failure(retitled(std::move(result.error()), std::move(message), std::move(advice)));
}

// Calls a function that returns a Result, and turns an exception into a failure.
template <class Function>
[[nodiscard]] std::invoke_result_t<Function> without_exceptions(Function&& function) {
  try {
    return std::forward<Function>(function)();
  } catch (const std::exception& exception) {
    return fail(ErrorCode::kInternal, "unexpected failure", exception.what());
  } catch (...) {
    return fail(ErrorCode::kInternal, "unexpected failure");
  }
}

}  // namespace agents
