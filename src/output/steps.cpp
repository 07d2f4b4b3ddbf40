#include "output/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "output/table.hpp"
#include "output/times.hpp"

namespace agents::output {
namespace {

constexpr std::size_t kMaxCommandWidth = 40;

bool is_outside(const StepInfo& step) {
  return step.kind == "outside";
}

std::string changes_of(const StepInfo& step) {
  if (!step.summary.empty()) return step.summary;
  return step.after.empty() ? "(not finished)" : "(none)";
}

}  // namespace

std::string render_steps(const std::vector<StepInfo>& steps, Style style) {
  const bool has_sessions =
      std::ranges::any_of(steps, [](const StepInfo& step) { return !step.session.empty(); });
  Table table;
  const auto add = [&](std::vector<std::string> cells, Colour colour) {
    if (!has_sessions) cells.erase(cells.begin() + 3);
    table.add(cells, colour);
  };
  add({"ID", "WHEN", "KIND", "SESSION", "COMMAND", "CHANGES"}, Colour::kBold);
  for (const StepInfo& step : steps) {
    add({step.id, local_time(step.created), step.kind, step.session,
         shorten(printable(step.command), kMaxCommandWidth), changes_of(step)},
        is_outside(step) ? Colour::kDim : Colour::kPlain);
  }
  return table.render(style);
}

std::string title_of(const StepInfo& step) {
  const std::string session = step.session.empty() ? "" : ", session " + step.session;
  return fmt::format("Step {} ({}, {}{}){}", step.id, step.kind, local_time(step.created), session,
                     step.command.empty() ? "" : ": " + step.command);
}

std::string isolation_note(const std::vector<StepInfo>& steps) {
  std::vector<std::string> ids;
  bool only_outside = true;
  for (const StepInfo& step : steps) {
    if (step.isolated) continue;
    ids.push_back(step.id);
    only_outside = only_outside && is_outside(step);
  }
  if (ids.empty()) return "";
  const bool one = ids.size() == 1;
  const std::string_view while_running = one ? "while it ran" : "while they ran";
  return fmt::format("{} {} all that changed {}, whichever program changed it", named_steps(ids),
                     one ? "holds" : "hold", only_outside ? "between other steps" : while_running);
}

std::string named_steps(const std::vector<std::string>& ids) {
  return ids.size() == 1 ? "step " + ids.front() : count_of(ids.size(), "step");
}

void write_step(JsonWriter& json, const StepInfo& step) {
  json.begin_object().key("id").text(step.id).key("kind").text(step.kind);
  json.key("command").text(step.command).key("session").text_or_null(step.session);
  json.key("prompt").text_or_null(step.prompt).key("created").text(utc_time(step.created));
  json.key("before").text_or_null(step.before).key("after").text_or_null(step.after);
  json.key("summary").text(step.summary).key("resources").texts(step.resources);
  json.key("isolated").boolean(step.isolated).end_object();
}

}  // namespace agents::output
