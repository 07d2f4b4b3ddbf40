#include "web/views/points.hpp"

#include "output/times.hpp"
#include "web/views/step_parts.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kStepsToChooseFrom = 100;

}  // namespace

Result<std::vector<Choice>> recent_points(const Visit& visit, const std::string& selector) {
  std::vector<Choice> points = {{"", "Now"}};
  for (const StepInfo& step : TRY(visit.workspace().steps(
           {.selector = selector, .limit = kStepsToChooseFrom}, visit.context))) {
    const std::string time = output::local_time(step.created);
    if (!step.after.empty()) points.push_back({step.after, time + " after: " + name_of(step)});
    points.push_back({step.before, time + " before: " + name_of(step)});
  }
  return points;
}

}  // namespace agents::web
