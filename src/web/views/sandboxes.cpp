#include "web/views/sandboxes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "web/parts.hpp"
#include "web/views/changes.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

Result<std::vector<SandboxInfo>> shown_sandboxes(const Visit& visit) {
  std::vector<SandboxInfo> sandboxes = TRY(visit.workspace().list_sandboxes());
  std::erase_if(sandboxes, [&](const SandboxInfo& each) {
    return !visit.site.shows(each.original) && !visit.site.shows(each.name);
  });
  return sandboxes;
}

Html render_origin(const SandboxInfo& sandbox) {
  return markup("Cloned from {} on {}.", sandbox.original, render_time(sandbox.created));
}

Html render_sandbox_actions(const Visit& visit, const SandboxInfo& sandbox) {
  return button(visit, Url("/discard", {{"sandbox", sandbox.name}}), "Discard") +
         button(visit, Url("/commit", {{"sandbox", sandbox.name}}), "Commit", "primary");
}

}  // namespace

Result<SandboxInfo> chosen_sandbox(const Visit& visit) {
  const std::string name = visit.url.value("sandbox");
  const std::vector<SandboxInfo> sandboxes = TRY(shown_sandboxes(visit));
  const auto found = std::ranges::find(sandboxes, name, &SandboxInfo::name);
  if (found != sandboxes.end()) return *found;
  return fail(ErrorCode::kNotFound, "there is no sandbox " + quote(name),
              "it may have been committed or discarded");
}

Result<Page> sandboxes_page(const Visit& visit) {
  Html items;
  for (const SandboxInfo& sandbox : TRY(shown_sandboxes(visit))) {
    items += markup("<li><div><p><b>{}</b></p><p>{}</p></div><p class=actions>{}</p></li>\n",
                    link(visit, Url("/sandbox", {{"sandbox", sandbox.name}}), Html(sandbox.name)),
                    render_origin(sandbox), render_sandbox_actions(visit, sandbox));
  }
  Html body = page_heading(Html("Sandboxes"),
                           Html("Clones to try changes on. Commit each one, or discard it."));
  body += items.empty()
              ? empty_state("No sandboxes",
                            markup("Make one with <code>agents sandbox create NAME</code>."))
              : markup("<ul class='card list'>\n{}</ul>\n", items);
  return Page{"Sandboxes", "/sandboxes", std::move(body)};
}

Result<Page> sandbox_page(const Visit& visit) {
  const SandboxInfo sandbox = TRY(chosen_sandbox(visit));
  const auto found = TRY(changes_for_page(visit, "", [&](const DiffLimits& limits) {
    return visit.workspace()
        .diff_sandbox(sandbox.name, limits, visit.context)
        .map([](auto changes) { return StepChanges{.changes = std::move(changes)}; });
  }));
  Html body = page_heading(markup("<code>{}</code>", sandbox.name), render_origin(sandbox),
                           render_sandbox_actions(visit, sandbox));
  body += render_changes(visit, found->changes, {});
  if (found->changes.empty()) {
    body += empty_state("No changes yet",
                        markup("Work on <code>{}</code>, then reload this page.", sandbox.address));
  }
  return Page{sandbox.name, "/sandboxes", std::move(body)};
}

}  // namespace agents::web
