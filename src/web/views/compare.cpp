#include <algorithm>
#include <optional>

#include "base/text.hpp"
#include "web/views/changes.hpp"
#include "web/views/points.hpp"
#include "web/views/views.hpp"
#include "workspace/names.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kShortestId = 6;

// A resource's state at a point that belongs to a step of other resources: what its last step
// before that has left, or else what its first one found. Empty if there is no such step.
Result<std::string> state_beside(const Visit& visit, const std::string& name,
                                 const std::string& point) {
  const auto is_at_point = [&](const StepInfo& step) {
    return step.after == point || step.before == point || step.id == point;
  };
  const auto is_of_resource = [&](const StepInfo& step) {
    return !step.after.empty() && std::ranges::count(step.resources, name) > 0;
  };
  std::string state;
  const StepFilter filter{.selector = visit.site.selector, .all = true};
  TRY(visit.find_steps(filter, 1, [&](std::vector<StepInfo>& found) {
    const std::vector<StepInfo> steps = std::exchange(found, {});
    auto earlier = std::ranges::find_if(steps, is_at_point);
    if (earlier == steps.end()) return;
    if (earlier->after != point) ++earlier;
    const auto last = std::find_if(earlier, steps.end(), is_of_resource);
    if (last != steps.end()) {
      state = last->after;
      found = {*last};
    } else if (const auto first =
                   std::ranges::find_if(steps.rbegin(), steps.rend(), is_of_resource);
               first != steps.rend()) {
      state = first->before;
    }
  }));
  return state;
}

Result<ChangeSet> compare_resource(const Visit& visit, const std::string& name,
                                   const DiffLimits& limits) {
  const ResourceHandle resource = TRY(visit.workspace().resource(name));
  const auto state_at = [&](const char* parameter) -> Result<std::string> {
    std::string when(trim(visit.url.value(parameter)));
    if (when.empty()) return when;
    const auto then = resource.at(when);
    if (then) return then->moment()->checkpoint_id;
    std::string state = TRY(state_beside(visit, name, when));
    if (state.empty()) return Failure(then.error());
    return state;
  };
  const std::string from = TRY(state_at("from"));
  const std::string to = TRY(state_at("to"));
  return visit.workspace().diff(from, to, {.resources = {name}, .limits = limits}, visit.context);
}

Result<StepChanges> compare_points(const Visit& visit, const DiffLimits& limits) {
  ChangeSet all;
  std::optional<Error> failure;
  for (const Resource& resource : TRY(visit.resources())) {
    auto changes = compare_resource(visit, resource.name, limits);
    if (!changes) {
      failure = changes.error();
      all.notes.push_back(quote(resource.name) + " is left out: " + changes.error().message);
      continue;
    }
    std::ranges::move(changes->resources, std::back_inserter(all.resources));
    std::ranges::move(changes->notes, std::back_inserter(all.notes));
  }
  if (failure && all.resources.empty()) return Failure(*failure);
  return StepChanges{.changes = std::move(all)};
}

Result<Html> render_point_forms(const Visit& visit) {
  const std::vector<Choice> points = TRY(recent_points(visit, visit.site.selector));
  std::vector<Choice> starts = points;
  starts.front().label = "Choose a point";
  const Html listed = select_field("from", "From", starts, visit.url.value("from")) +
                      select_field("to", "To", points, visit.url.value("to"));
  const Html typed = text_field(visit, "from", "From", "A checkpoint, a step, a time, or 2h") +
                     text_field(visit, "to", "To", "Now");
  return query_form(visit, "/compare", listed, "Compare") +
         markup("<details class=more><summary>Type an id, a time or an age</summary>{}</details>\n",
                query_form(visit, "/compare", typed, "Compare these"));
}

Html render_comparison(const Visit& visit) {
  const std::string from(trim(visit.url.value("from")));
  const std::string to(trim(visit.url.value("to")));
  if (from.empty()) {
    return empty_state("Choose where to start", Html("You will see all that has changed since."));
  }
  const auto is_fixed = [](const std::string& point) {  // Not an age, nor the present.
    return workspace::could_be_id(point) && point.size() >= kShortestId;
  };
  const auto found =
      changes_for_page(visit, is_fixed(from) && is_fixed(to) ? from + ".." + to : "",
                       [&](const DiffLimits& limits) { return compare_points(visit, limits); });
  if (!found) return render_error(found.error());
  const ChangeSet& changes = (*found)->changes;
  Html shown = render_changes(visit, changes, {.past = true, .before = from, .after = to});
  if (!changes.empty()) return shown;
  return shown + empty_state("No changes", Html("The data is the same at both points."));
}

}  // namespace

Result<Page> compare_page(const Visit& visit) {
  Html body = page_heading(Html("Compare"), Html("What has changed between any two points."));
  body += TRY(render_point_forms(visit));
  return Page{"Compare", "/compare", body + render_comparison(visit)};
}

}  // namespace agents::web
