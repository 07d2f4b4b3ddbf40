#include "mcp/errors.hpp"

#include "base/advice.hpp"
#include "base/text.hpp"
#include "mcp/pages.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxPartBytes = 4000;

// Empty if no tool can take the step.
std::string for_model(const NextStep& step) {
  const auto with = [&](const char* tool) { return step.text + " the " + tool + " tool"; };
  switch (step.action) {
    case Action::kInWords:
    case Action::kRespell:
    case Action::kFreeDiskSpace: return step.text;
    case Action::kListResources: return with("resources");
    case Action::kList: return with("list");
    case Action::kWrite: return with("write");
    case Action::kCheckpoint: return with("checkpoint");
    case Action::kLog: return with("log");
    case Action::kUndo: return with("rollback");
    case Action::kRollback: return with("rollback") + " with checkpoint " + step.subject;
    case Action::kSteps: return with("steps");
    case Action::kRevert: return with("revert") + " with step " + step.subject;
    case Action::kSettleConflicts:
      return "set on_conflict to skip to leave those as they are, or to overwrite";
    case Action::kAgreeToRemote:
      return "ask the person to roll it back, or to start this server with --allow-remote-rollback";
    case Action::kOnCommandLine:
    case Action::kSkipDamaged:
    case Action::kSkipUnrestorable: return {};
  }
  return {};
}

std::string hint_for(const Error& error) {
  std::vector<std::string> steps;
  for (const NextStep& step : advice_of(error).steps) steps.push_back(for_model(step));
  std::erase(steps, "");
  if (!steps.empty() || error.hint.empty()) return join(steps, "; ");
  return error.code == ErrorCode::kBusy ? "try again later"
                                        : "ask the person who started this server";
}

}  // namespace

std::string render_error(const Error& error) {
  std::string text = "error: " + abridged(error.message, kMaxPartBytes);
  if (!error.cause.empty()) text += "\ncause: " + abridged(error.cause, kMaxPartBytes);
  const std::string hint = hint_for(error);
  return hint.empty() ? text : text + "\nhint: " + abridged(hint, kMaxPartBytes);
}

}  // namespace agents::mcp
