#include "output/verdicts.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace agents::output {

std::string render_verdict(const Verdict& verdict, std::string_view revert) {
  if (verdict.harmless()) return {};
  std::vector<std::string> lines;
  if (!verdict.losses.empty()) {
    lines.push_back(fmt::format("This {}{}.", verdict.steps.empty() ? "would have " : "",
                                join(verdict.losses, "; ")));
  }
  if (!verdict.suspects.empty()) {
    lines.push_back("It happened during: " + join(verdict.suspects, ", "));
  }
  if (!verdict.breaches.empty()) {
    lines.push_back("It breaks a guard: " + join(verdict.breaches, "; ") + ".");
  }
  if (!verdict.reverted_by.empty()) {
    lines.push_back(fmt::format(
        "So it was taken back. Do not repeat it; tell the person, who can keep it with: agents "
        "revert {}",
        verdict.reverted_by));
  } else if (!verdict.steps.empty()) {
    if (!verdict.not_reverted.empty()) {
      lines.push_back("It was not taken back: " + verdict.not_reverted + ".");
    }
    lines.push_back(fmt::format("To take it back: {} {}", revert, join(verdict.steps, " ")));
  }
  return join(lines, "\n");
}

std::string verdict_in_a_line(const Verdict& verdict) {
  return replace_all(render_verdict(verdict), "\n", " ");
}

void write_verdict(JsonWriter& json, const Verdict& verdict) {
  json.begin_object();
  json.key("losses").texts(verdict.losses).key("breaches").texts(verdict.breaches);
  json.key("reverted_by").text_or_null(verdict.reverted_by);
  json.key("not_reverted").text_or_null(verdict.not_reverted).end_object();
}

}  // namespace agents::output
