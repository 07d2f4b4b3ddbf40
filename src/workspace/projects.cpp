// The projects that were applied to the state folder.

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "workspace/registry.hpp"

namespace agents {

using workspace::UnitOfWork;

Result<std::vector<ProjectRecord>> Workspace::projects() const {
  return with_unit_of_work(*environment_, [](UnitOfWork& unit) {
    return unit.require_full_access().and_then([&] { return unit.catalog().projects(); });
  });
}

Result<std::optional<ProjectRecord>> Workspace::project_at(const fs::path& folder) const {
  const fs::path place = TRY(resolve_links(TRY(absolute_path(folder.native()))));
  std::optional<ProjectRecord> innermost;
  for (ProjectRecord& project : TRY(projects())) {
    if (!is_within(place, project.root)) continue;
    if (!innermost || is_within(project.root, innermost->root)) innermost = std::move(project);
  }
  return innermost;
}

Result<void> Workspace::save_project(const ProjectRecord& project) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) {
    return change_registry(unit, [&]() -> Result<void> {
      for (const ProjectRecord& other : TRY(unit.catalog().projects())) {
        if (other.name != project.name || other.root == project.root) continue;
        return fail(ErrorCode::kAlreadyExists, "the name " + quote(project.name) + " is taken",
                    "the project in " + quote(other.root.native()) + " has it", "choose another");
      }
      return unit.catalog().save_project(project);
    });
  });
}

Result<void> Workspace::remove_project(const fs::path& root) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) {
    return change_registry(unit, [&] { return unit.catalog().remove_project(root); });
  });
}

Result<void> Workspace::note_hook(const fs::path& root, std::string_view client) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<void> {
    TRY(unit.require_full_access());
    return unit.catalog().note_hook(root, client);
  });
}

}  // namespace agents
