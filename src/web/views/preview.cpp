// The preview of an operation, and its confirmation.

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "output/steps.hpp"
#include "web/parts.hpp"
#include "web/views/changes.hpp"
#include "web/views/conflicts.hpp"
#include "web/views/operation.hpp"
#include "web/views/step_parts.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kStepsInAPreview = 8;

std::string verb_of(const Url& url) {
  if (url.path() == "/revert") return "Revert";
  return url.path() == "/commit" ? "Commit" : "Discard";
}

Result<Html> render_reverted(const Visit& visit, const std::vector<std::string>& ids) {
  if (ids.empty()) return Html();
  const std::vector<StepInfo> steps = TRY(visit.find_steps(
      {.selector = visit.site.selector, .session = visit.url.value("session"), .all = true},
      ids.size(), [&](std::vector<StepInfo>& found) {
        std::erase_if(found,
                      [&](const auto& step) { return std::ranges::count(ids, step.id) == 0; });
      }));
  Html items;
  std::size_t count = 0;
  for (const StepInfo& step : steps) {
    if (!step.summary.empty() && ++count <= kStepsInAPreview) items += render_step(visit, step);
  }
  if (count > kStepsInAPreview) {
    items += markup("<li class=step>and {}</li>", count_of(count - kStepsInAPreview, "more step"));
  }
  const std::string note = output::isolation_note(steps);
  return (items.empty() ? Html() : markup("<ol class='card steps'>\n{}</ol>\n", items)) +
         (note.empty() ? Html() : markup("<p class=part>Note: {}.</p>\n", note));
}

// Why there is nothing to confirm. Empty if there is something.
std::string_view obstacle_to(const Url& url, const Rehearsal& rehearsal) {
  if (rehearsal.conflicts.blocking) {
    return choice_in(url) == OnConflict::kStop
               ? "Other work is in the way. Choose below how to settle the conflicts."
               : "That choice cannot settle these conflicts. Try the other, or first revert the "
                 "steps that are in the way.";
  }
  if (url.path() == "/revert" && rehearsal.changes.empty() &&
      std::ranges::all_of(rehearsal.changes.resources,
                          [](auto& each) { return each.notes.empty(); })) {
    return "This would change nothing.";
  }
  return "";
}

Html render_confirmation(const Visit& visit, const Rehearsal& rehearsal) {
  const Url& url = visit.url;
  Url origin("/sandboxes");
  if (url.path() == "/revert") {
    origin = url.value("step").empty() ? Url("/") : Url("/step", {{"id", url.value("step")}});
  }
  const Html cancel = button(visit, origin, "Cancel");
  if (const std::string_view obstacle = obstacle_to(url, rehearsal); !obstacle.empty()) {
    return markup("<div class='banner modified'><p>{}</p>{}</div>\n", obstacle, cancel);
  }
  const bool is_final = url.path() == "/discard";
  return markup(
      "<form class='banner confirm {}' method=post action=\"{}\"><p>{}</p>{}"
      "<button class=primary>Confirm {}</button></form>\n",
      is_final ? "removed" : "", visit.href(url.with("stale", "").with("seen", rehearsal.digest())),
      is_final ? "The sandbox and the changes below will be gone. This cannot be taken back."
               : "This will make the changes below. The present state is saved first, so you can "
                 "take it back.",
      cancel, to_lower(verb_of(url)));
}

}  // namespace

Result<Page> preview_page(const Visit& visit) {
  const Rehearsal rehearsal = TRY(rehearse(visit));
  const std::string title = verb_of(visit.url) + " " + rehearsal.subject;
  Html body = page_heading(Html(title), Html("A preview. Nothing has been changed yet."));
  if (!visit.url.value("stale").empty()) {
    body += markup(
        "<div class='banner removed' role=alert><p>That was not carried out, because things have "
        "changed since your preview. This is what it would do now.</p></div>\n");
  }
  body += render_confirmation(visit, rehearsal) + render_warnings(rehearsal.warnings);
  body += TRY(render_reverted(visit, rehearsal.steps));
  body += render_conflicts(visit, rehearsal.conflicts);
  if (!rehearsal.conflicts.blocking) body += render_outline(visit, rehearsal.changes);
  return Page{title, visit.url.path() == "/revert" ? "/" : "/sandboxes", std::move(body)};
}

Result<Url> confirm(const Visit& visit) {
  const std::scoped_lock turn(visit.site.confirming);
  Url preview = visit.url.with("seen", "").with("stale", "yes");
  const Rehearsal rehearsal = TRY(rehearse(visit));
  if (rehearsal.conflicts.blocking || rehearsal.digest() != visit.url.value("seen")) return preview;
  Result<Notice> notice = carry_out(visit, rehearsal);
  if (!notice && notice.error().conflicts) return preview;
  if (!notice) return Failure(notice.error());
  Url next(visit.url.path() == "/revert" ? "/" : "/sandboxes");
  if (!notice->step_id.empty()) next = Url("/step", {{"id", notice->step_id}});
  const std::string id = random_hex(8);
  visit.site.notices.store(id, std::move(*notice));
  return next.with("notice", id);
}

}  // namespace agents::web
