#include "web/views/conflicts.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "output/changes.hpp"
#include "output/html/entries.hpp"
#include "output/html/excerpt.hpp"
#include "output/html/rows.hpp"
#include "web/parts.hpp"
#include "web/views/operation.hpp"

namespace agents::web {
namespace {

struct ConflictWords {
  std::array<std::string_view, 3> sides;  // Base, ours and theirs.
  std::string_view skip;
  std::string_view overwrite;
};

constexpr ConflictWords kWordsOfARevert = {{"After the step", "Now", "Before the step"},
                                           "Leave these as they are now, and revert the rest.",
                                           "Bring back what was there before the step."};
constexpr ConflictWords kWordsOfACommit = {{"At the start", "In the original", "In the sandbox"},
                                           "Leave these as the original has them; commit the rest.",
                                           "Let the sandbox win."};

Html render_side(const Conflict& conflict, const std::optional<Value>& value) {
  if (!value) return markup("<span class=null>absent</span>");
  const bool is_of_row =
      conflict.kind == Conflict::Kind::kRow || conflict.kind == Conflict::Kind::kConstraint;
  if (!is_of_row) return prose(to_text(*value));
  const auto* copies = conflict.column.empty() ? std::get_if<std::int64_t>(&*value) : nullptr;
  if (copies == nullptr) return output::html::render_value(*value);
  return Html(to_text(*value) + (*copies == 1 ? " copy" : " copies"));
}

Html render_one_conflict(const Visit& visit, const Conflict& conflict, const ConflictWords& words) {
  std::vector<std::string> place = {conflict.resource, conflict.database, conflict.object,
                                    output::key_text(conflict.key), conflict.column};
  std::erase(place, "");
  Html reason = output::html::excerpt(conflict.reason);
  if (!conflict.step.empty()) {
    reason += markup(
        " ({})", link(visit, Url("/step", {{"id", conflict.step}}), Html("step " + conflict.step)));
  }
  Html sides;
  if (conflict.base || conflict.ours || conflict.theirs) {
    const std::array values = {&conflict.base, &conflict.ours, &conflict.theirs};
    for (std::size_t i = 0; i < values.size(); ++i) {
      sides += markup("<div><dt>{}</dt><dd>{}</dd></div>", words.sides.at(i),
                      render_side(conflict, *values.at(i)));
    }
    sides = markup("<dl class=sides>{}</dl>", sides);
  }
  return markup(
      "<div class='entry conflict'><div class=headline><bdi class=name>{}</bdi>"
      "<span class=remarks>{}</span></div>{}</div>\n",
      output::html::excerpt(join(place, " › ")), reason, sides);
}

Html render_choices(const Visit& visit, const ConflictWords& words) {
  const auto choice = [&](OnConflict value, std::string_view label, std::string_view meaning) {
    const Url url = visit.url.with("stale", "").with("choice", std::string(to_string(value)));
    return markup("<a href=\"{}\"{}><b>{}</b> <span>{}</span></a>\n", visit.href(url),
                  value == choice_in(visit.url) ? " aria-current=true" : "", label, meaning);
  };
  return markup("<div class=choices>\n{}{}</div>\n", choice(OnConflict::kSkip, "Skip", words.skip),
                choice(OnConflict::kOverwrite, "Overwrite", words.overwrite));
}

}  // namespace

Html render_conflicts(const Visit& visit, const Conflicts& conflicts) {
  if (conflicts.empty()) return {};
  const ConflictWords& words = visit.url.path() == "/commit" ? kWordsOfACommit : kWordsOfARevert;
  Html entries;
  for (const Conflict& each : conflicts.listed) entries += render_one_conflict(visit, each, words);
  entries += output::html::more_left_out(conflicts.count - conflicts.listed.size(), "conflict");
  return markup("<section class=conflicts>\n<h2>{}</h2>\n{}<div class=entries>{}</div></section>\n",
                count_of(conflicts.count, "conflict"), render_choices(visit, words), entries);
}

}  // namespace agents::web
