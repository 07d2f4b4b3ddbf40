#include "mcp/errors.hpp"

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "mcp/pages.hpp"
#include "output/conflicts.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxPartBytes = 3000;
constexpr std::size_t kMaxConflictBytes = 6000;

// Empty if no tool can take the step.
std::string for_model(const NextStep& step) {
  const auto with = [&](const char* tool) { return step.text + " the " + tool + " tool"; };
  switch (step.action) {
    case Action::kInWords:
    case Action::kRespell:
    case Action::kStartServer:
    case Action::kFreeDiskSpace: return step.text;
    case Action::kListResources: return with("resources");
    case Action::kList: return with("list");
    case Action::kWrite: return with("write");
    case Action::kCheckpoint: return with("checkpoint");
    case Action::kLog: return with("log");
    case Action::kUndo: return with("revert");
    case Action::kRollback: return with("rollback") + " with checkpoint " + step.subject;
    case Action::kSteps: return with("steps");
    case Action::kRevert:
      return with("revert") + (step.subject.empty() ? "" : " with step " + step.subject);
    case Action::kSettleConflicts:
      return "set on_conflict to skip to leave those as they are, or to overwrite";
    case Action::kAgreeToRemote:
      return "ask the person to do it, or to start this server with --allow-remote-rollback";
    case Action::kBreakGuard:
      return "do not get there by another way; tell the person, who can make the change";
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
  if (!hint.empty()) text += "\nhint: " + abridged(hint, kMaxPartBytes);
  if (error.conflicts) text += "\n" + render_conflicts(*error.conflicts, OnConflict::kStop);
  return text;
}

std::string render_conflicts(Conflicts conflicts, OnConflict choice) {
  // No choice gets past these, so they are the last to be left out.
  std::ranges::stable_partition(conflicts.listed,
                                [](const Conflict& conflict) { return !conflict.settleable; });
  for (;; conflicts.listed.resize(conflicts.listed.size() * 3 / 4)) {
    const std::string text =
        output::render_conflicts(conflicts, output::MergeUse::kRevert, choice, {});
    std::string shown = abridged(text, kMaxConflictBytes);
    if (shown == text || conflicts.listed.size() <= 1) return shown;
  }
}

}  // namespace agents::mcp
