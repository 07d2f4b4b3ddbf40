#include <algorithm>

#include "base/text.hpp"
#include "output/steps.hpp"
#include "web/parts.hpp"
#include "web/views/changes.hpp"
#include "web/views/step_parts.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

Html render_facts(const Visit& visit, const StepInfo& step) {
  Html facts;
  const auto add = [&](std::string_view name, const Html& value) {
    facts += markup("<dt>{}</dt><dd>{}</dd>\n", name, value);
  };
  if (!step.prompt.empty()) add("Prompt", prose(step.prompt));
  if (!step.command.empty()) add("Command", markup("<code>{}</code>", prose(step.command)));
  if (!step.session.empty()) {
    add("Session", link(visit, Url("/", {{"session", step.session}}), Html(step.session)));
  }
  if (!step.isolated) add("Scope", Html("The " + output::isolation_note({step}) + "."));
  return facts.empty() ? Html() : markup("<dl class='card facts'>\n{}</dl>\n", facts);
}

Html render_damage(const Damage& damage) {
  if (damage.words.empty()) return {};
  return markup("<div class='banner {}'><p>This step {}.</p></div>\n",
                damage.removes ? "removed" : "modified", damage.words);
}

Html render_step_actions(const Visit& visit, const StepInfo& step, const ChangeSet& changes) {
  Html actions = button(visit, Url("/compare", {{"from", step.before}}), "Compare with now");
  const auto database = std::ranges::find_if(
      changes.resources, [](const ResourceChanges& each) { return !each.database.empty(); });
  if (database != changes.resources.end()) {
    const Url url("/tables", {{"resource", database->resource}, {"step", step.id}});
    actions += button(visit, url, "Diagram");
  }
  return actions + button(visit, Url("/revert", {{"step", step.id}}), "Revert step", "primary");
}

}  // namespace

Result<Page> step_page(const Visit& visit) {
  const std::string id = visit.url.value("id");
  const std::string key = equals_ignoring_case(id, "last") ? "" : id;
  const auto found = TRY(changes_for_page(visit, key, [&](const DiffLimits& limits) {
    CompareOptions options{.limits = limits};
    if (!visit.site.selector.empty()) options.resources = {visit.site.selector};
    return visit.workspace().show(id, options, visit.context);
  }));
  const auto& [step, changes] = *found;
  Html body = page_heading(markup("Step <code>{}</code>", step.id),
                           markup("{} · {}", step.command.empty() ? name_of(step) : step.kind,
                                  render_time(step.created)),
                           render_step_actions(visit, step, changes));
  body += render_damage(damage_in(changes)) + render_facts(visit, step);
  body += render_changes(
      visit, changes, {.past = true, .step = step.id, .before = step.before, .after = step.after});
  if (changes.empty()) {
    body += empty_state("This step changed nothing", link(visit, Url("/"), Html("Show all steps")));
  }
  return Page{name_of(step), "/", std::move(body)};
}

}  // namespace agents::web
