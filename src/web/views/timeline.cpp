#include <algorithm>
#include <array>
#include <span>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "web/parts.hpp"
#include "web/views/step_parts.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

using StepRun = std::span<const StepInfo>;

constexpr std::size_t kStepsOnAPage = 40;
constexpr std::size_t kSessionWidth = 24;
constexpr std::size_t kPromptWidth = 240;

bool has_words(const StepInfo& step, std::string_view words) {
  const std::string text = to_lower(
      join({step.id, step.kind, step.command, step.session, step.prompt, step.summary}, "\n"));
  return std::ranges::all_of(split(words, ' '),
                             [&](std::string_view word) { return contains(text, word); });
}

// One more than a page holds, if there is one.
Result<std::vector<StepInfo>> steps_asked_for(const Visit& visit) {
  const Url& url = visit.url;
  StepFilter filter{.selector = TRY(visit.selector()), .session = url.value("session")};
  if (const auto table = url.value("table"); !table.empty()) filter.selection.tables = {table};
  if (const auto path = url.value("path"); !path.empty()) filter.selection.paths = {path};
  const std::string before = url.value("before");
  const std::string words = to_lower(url.value("q"));
  return visit.find_steps(filter, kStepsOnAPage + 1, [&](std::vector<StepInfo>& steps) {
    if (!before.empty()) {
      const auto last_seen = std::ranges::find(steps, before, &StepInfo::id);
      steps.erase(steps.begin(), last_seen == steps.end() ? last_seen : last_seen + 1);
    }
    std::erase_if(steps, [&](const StepInfo& step) { return !has_words(step, words); });
  });
}

// Takes off the front of `steps` those that share a field, with the outside steps between them.
StepRun take_run(StepRun& steps, std::string StepInfo::* field) {
  std::size_t size = 1;
  for (std::size_t i = 1; i < steps.size(); ++i) {
    if (steps[i].*field == steps.front().*field) {
      size = i + 1;
    } else if (steps[i].kind != "outside") {
      break;
    }
  }
  return std::exchange(steps, steps.subspan(size)).first(size);
}

Html render_session_heading(const Visit& visit, const std::string& session) {
  if (session.empty()) return markup("<h2>Without a session</h2>");
  const Html name = markup("<code>{}</code>", shorten(printable(session), kSessionWidth));
  return markup("<h2>Session {}</h2>{}", link(visit, Url("/", {{"session", session}}), name),
                button(visit, Url("/revert", {{"session", session}}), "Revert session"));
}

Html render_session(const Visit& visit, StepRun steps) {
  Html html = markup("<div class=bar>{}</div>\n", render_session_heading(visit, steps[0].session));
  while (!steps.empty()) {
    const StepRun turn = take_run(steps, &StepInfo::prompt);
    if (!turn[0].prompt.empty()) {
      const std::string line = printable(replace_all(turn[0].prompt, "\n", " "));
      html += markup("<h3 class=prompt>{}</h3>\n", shorten(line, kPromptWidth));
    }
    Html items;
    for (const StepInfo& step : turn) items += render_step(visit, step);
    html += markup("<ol class=steps>\n{}</ol>\n", items);
  }
  return markup("<section class='card session'>\n{}</section>\n", html);
}

Html render_no_steps(const Visit& visit) {
  const auto is_given = [&](const char* name) { return !visit.url.value(name).empty(); };
  if (std::ranges::any_of(std::array{"q", "resource", "table", "path", "session", "before"},
                          is_given)) {
    return empty_state("No step matches", link(visit, Url("/"), Html("Show all steps")));
  }
  return empty_state(
      "No steps yet",
      markup("Run <code>agents init</code> in your project and let your coding agent work, or try "
             "<code>agents run -- COMMAND</code>. Each step appears here as it ends."));
}

// To tell what steps have destroyed takes comparisons, so the first view leaves that to the next.
Result<Html> render_timeline(const Visit& visit, bool with_damage) {
  const std::vector<StepInfo> found = TRY(steps_asked_for(visit));
  if (found.empty()) return render_no_steps(visit);
  StepRun steps = StepRun(found).first(std::min(found.size(), kStepsOnAPage));
  for (const StepInfo& step : steps) std::ignore = damage_of(visit, step, with_damage);
  const Url here = visit.url.with("follow", "").with("notice", "");
  Html links;
  if (!here.value("before").empty()) links += button(visit, here.with("before", ""), "Newest");
  if (found.size() > steps.size()) {
    links += button(visit, here.with("before", steps.back().id), "Older steps");
  }
  Html html;
  while (!steps.empty()) html += render_session(visit, take_run(steps, &StepInfo::session));
  return links.empty() ? html : html + markup("<p class=pager>{}</p>\n", links);
}

Result<Html> render_filters(const Visit& visit) {
  std::vector<Choice> resources = {{"", "All"}};
  for (const Resource& each : TRY(visit.resources())) resources.push_back({each.name, each.name});
  return query_form(
      visit, "/",
      text_field(visit, "q", "Search", "Command, prompt or change") +
          select_field("resource", "Resource", resources, visit.url.value("resource")) +
          text_field(visit, "table", "Table", "Any") + text_field(visit, "path", "Path", "Any") +
          hidden_field("session", visit.url.value("session")),
      "Filter");
}

}  // namespace

Result<Page> timeline_page(const Visit& visit) {
  const std::string session = visit.url.value("session");
  const Html subtitle = session.empty()
                            ? Html("Every step that changed something, newest first.")
                            : markup("The steps of session <code>{}</code>. {}", session,
                                     link(visit, Url("/"), Html("Show all steps")));
  Html body = page_heading(Html("Timeline"), subtitle, markup("<span id=live role=status></span>"));
  body += TRY(render_filters(visit));
  body += markup("<div id=timeline>\n{}</div>\n", TRY(render_timeline(visit, false)));
  return Page{"Timeline", "/", std::move(body)};
}

Result<Html> followed_steps(const Visit& visit) {
  return render_timeline(visit, true);
}

}  // namespace agents::web
