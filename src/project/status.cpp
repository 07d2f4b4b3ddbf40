#include <algorithm>

#include "agents/project_status.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/clients/clients.hpp"
#include "project/drift.hpp"

namespace agents {
namespace {

// A fresh clone or work tree, which may lie inside another project.
std::optional<Finding> unapplied_file_around(const fs::path& folder,
                                             const std::optional<ProjectRecord>& project) {
  for (fs::path place = folder; !project || place != project->root; place = place.parent_path()) {
    if (const fs::path file = place / "agents.yaml"; examine(file).value_or(std::nullopt)) {
      return Finding{
          .object = file,
          .problem = quote(file.native()) +
                     " was never applied on this machine, so what it names is not guarded",
          .fix = "read it, then run `agents init` in its folder",
          .fatal = true};
    }
    if (!place.has_relative_path()) break;
  }
  return std::nullopt;
}

// A project that was moved or deleted would only have all its files missing.
std::vector<Finding> findings_about(const Workspace& workspace, const ProjectRecord& project) {
  std::vector<Finding> findings = project::drift_of(workspace, project);
  if (!examine(project.root).value_or(std::nullopt)) return findings;
  for (const auto& [client, fired] : project.clients) {
    std::ranges::move(project::check_hooks(client, project.root), std::back_inserter(findings));
  }
  return findings;
}

}  // namespace

Result<Status> project_status(const Workspace& workspace, const fs::path& folder,
                              std::string_view selector, const Context& context) {
  return without_exceptions([&]() -> Result<Status> {
    const fs::path place = TRY(resolve_links(TRY(absolute_path(folder.native()))));
    const std::optional<ProjectRecord> here = TRY(workspace.project_at(place));
    const std::optional<Finding> unapplied = unapplied_file_around(place, here);
    if (selector.empty() && here) selector = here->name;
    Status status = TRY(workspace.status(selector, context));
    for (const ProjectStatus& each : status.projects) {
      std::ranges::move(findings_about(workspace, each.project),
                        std::back_inserter(status.attention));
    }
    if (unapplied) status.attention.insert(status.attention.begin(), *unapplied);
    std::ranges::stable_partition(status.attention, &Finding::fatal);
    return status;
  });
}

}  // namespace agents
