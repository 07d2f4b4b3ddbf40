#include "base/advice.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents {
namespace {

// Empty unless the action is an operation.
std::string_view command_for(Action action) {
  switch (action) {
    case Action::kListResources: return "resource list";
    case Action::kList: return "resource ls";
    case Action::kWrite: return "resource write";
    case Action::kCheckpoint: return "checkpoint";
    case Action::kLog: return "log";
    case Action::kRollback: return "rollback";
    case Action::kUndo: return "undo";
    case Action::kSteps: return "steps";
    case Action::kRevert: return "revert";
    default: return {};
  }
}

std::string for_command_line(const NextStep& step) {
  const std::string_view command = command_for(step.action);
  if (command.empty()) return step.text;
  return step.text + ": agents " + std::string(command) +
         (step.subject.empty() ? "" : " " + step.subject);
}

}  // namespace

Advice::Advice(std::string words) {
  if (!words.empty()) steps.push_back({.text = std::move(words)});
}

Advice::Advice(const char* words) : Advice(std::string(words)) {}

Advice operator+(Advice first, const Advice& then) {
  first.steps.insert(first.steps.end(), then.steps.begin(), then.steps.end());
  return first;
}

Advice next_step(Action action, std::string text, std::string subject) {
  Advice advice;
  advice.steps.push_back({action, std::move(text), std::move(subject)});
  return advice;
}

Advice see(Action operation, std::string subject) {
  return next_step(operation, "see", std::move(subject));
}

Advice on_command_line(std::string text) {
  return next_step(Action::kOnCommandLine, std::move(text));
}

Advice write_instead() {
  return next_step(Action::kWrite, "to change data, use");
}

Advice restore_the_rest() {
  return next_step(Action::kSkipUnrestorable,
                   "to restore everything else, roll back with --skip-unrestorable");
}

Advice respell(std::string_view word, const std::vector<std::string>& candidates,
               Advice otherwise) {
  std::string question = did_you_mean(word, candidates);
  return question.empty() ? std::move(otherwise) : next_step(Action::kRespell, std::move(question));
}

Advice advice_of(const Error& error) {
  Advice advice(error.hint);
  if (!error.next_steps.empty()) advice.steps = error.next_steps;
  return advice;
}

bool advises(const Error& error, Action action) {
  return std::ranges::count(error.next_steps, action, &NextStep::action) > 0;
}

void advise(Error& error, Advice advice) {
  error.next_steps = std::move(advice.steps);
  error.hint.clear();
  for (const NextStep& step : error.next_steps) {
    error.hint.append(error.hint.empty() ? "" : "; ").append(for_command_line(step));
  }
}

void advise_also(Error& error, const Advice& advice) {
  advise(error, advice_of(error) + advice);
}

Error advised(Error error, Advice advice) {
  advise(error, std::move(advice));
  return error;
}

Failure fail(ErrorCode code, std::string message, std::string cause, Advice advice) {
  return Failure(advised({code, std::move(message), std::move(cause)}, std::move(advice)));
}

Failure fail(ErrorCode code, std::string message, std::string cause, const char* words) {
  return fail(code, std::move(message), std::move(cause), std::string(words));
}

}  // namespace agents
