#include "web/site.hpp"

#include "base/text.hpp"
#include "workspace/names.hpp"

namespace agents::web {

bool Site::shows(std::string_view resource) const {
  return selector.empty() || resource == workspace::full_name(selector) ||
         resource.starts_with(selector.ends_with('/') ? selector : selector + "/");
}

std::string Visit::href(const Url& target) const {
  return target.with("token", site.token).text();
}

Result<std::vector<Resource>> Visit::resources(std::string_view type) const {
  std::vector<Resource> found = TRY(workspace().list_resources(type));
  std::erase_if(found, [&](const Resource& each) {
    return !site.shows(each.name) || (site.selector.empty() && !each.sandbox_of.empty());
  });
  return found;
}

Result<std::string> Visit::selector() const {
  std::string resource = url.value("resource");
  if (resource.empty()) return site.selector;
  if (site.shows(resource)) return resource;
  return fail(ErrorCode::kNotFound, quote(resource) + " is no part of " + quote(site.selector), {},
              on_command_line("to see it, run: agents ui " + shell_word(resource)));
}

Result<std::vector<std::string>> Visit::selectors() const {
  const std::string chosen = TRY(selector());
  return chosen.empty() ? std::vector<std::string>() : std::vector{chosen};
}

Result<std::vector<StepInfo>> Visit::find_steps(
    StepFilter filter, std::size_t count,
    const std::function<void(std::vector<StepInfo>&)>& narrow) const {
  for (filter.limit = count;; *filter.limit *= 4) {
    std::vector<StepInfo> steps = TRY(workspace().steps(filter, context));
    const bool is_all = steps.size() < *filter.limit;
    narrow(steps);
    if (steps.size() > count) steps.resize(count);
    if (is_all || steps.size() == count) return steps;
  }
}

}  // namespace agents::web
