#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

// An error's next steps. Advice that names a command or a flag is made here, never as bare text.
namespace agents {

using Action = NextStep::Action;

// Next steps, in order. Join them with `+`.
struct Advice {
  Advice() = default;
  // Only words, which anybody can follow.
  Advice(std::string words);  // NOLINT(google-explicit-constructor)
  Advice(const char* words);  // NOLINT(google-explicit-constructor)

  std::vector<NextStep> steps;
};

[[nodiscard]] Advice operator+(Advice first, const Advice& then);

[[nodiscard]] Advice next_step(Action action, std::string text, std::string subject = {});
// "see: agents log"
[[nodiscard]] Advice see(Action operation, std::string subject = {});
[[nodiscard]] Advice on_command_line(std::string text);
[[nodiscard]] Advice write_instead();
// For a rollback that one object holds up.
[[nodiscard]] Advice restore_the_rest();
// Points to a likely correction of `word`, if there is one.
[[nodiscard]] Advice respell(std::string_view word, const std::vector<std::string>& candidates,
                             Advice otherwise);

[[nodiscard]] Advice advice_of(const Error& error);
[[nodiscard]] bool advises(const Error& error, Action action);
// In place of the advice that it had.
void advise(Error& error, Advice advice);
// After the advice that it has.
void advise_also(Error& error, const Advice& advice);
[[nodiscard]] Error advised(Error error, Advice advice);

[[nodiscard]] Failure fail(ErrorCode code, std::string message, std::string cause, Advice advice);
[[nodiscard]] Failure fail(ErrorCode code, std::string message, std::string cause,
                           const char* words);

}  // namespace agents
