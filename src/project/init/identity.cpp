#include "project/init/identity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/detect/detect.hpp"
#include "project/file/inside.hpp"

namespace agents::project {
namespace {

bool looks_like_application(const fs::path& folder) {
  constexpr std::string_view kSigns =
      "manage.py pyproject.toml package.json Gemfile composer.json Cargo.toml go.mod pom.xml "
      "compose.yaml compose.yml docker-compose.yaml docker-compose.yml";
  return std::ranges::any_of(split(kSigns, ' '),
                             [&](auto sign) { return is_there(folder / sign); });
}

// A folder that cannot be looked into still holds its name.
bool is_abandoned(const ProjectRecord& project) {
  const auto lacks = [&](const char* name) {
    const auto status = examine(project.root / name);
    return status && !*status;
  };
  return lacks(kProjectFile) && lacks(".git");
}

class Naming {
 public:
  Naming(fs::path root, std::vector<ProjectRecord> projects, std::vector<Resource> resources)
      : root_(std::move(root)), projects_(std::move(projects)), resources_(std::move(resources)) {}

  [[nodiscard]] const ProjectRecord* own() const {
    const auto found = std::ranges::find(projects_, root_, &ProjectRecord::root);
    return found == projects_.end() ? nullptr : &*found;
  }

  [[nodiscard]] const ProjectRecord* holder(const std::string& name) const {
    const auto found = std::ranges::find(projects_, name, &ProjectRecord::name);
    return found == projects_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool is_anothers(const std::string& name) const {
    const ProjectRecord* project = holder(name);
    return project != nullptr && project != own() && !is_abandoned(*project);
  }

  [[nodiscard]] std::vector<std::string> added_by_hand(const std::string& name) const {
    std::vector<std::string> names;
    for (const Resource& resource : resources_) {
      if (holder(name) == nullptr && resource.name.starts_with(name + "/"))
        names.push_back(resource.name);
    }
    return names;
  }

  [[nodiscard]] std::string first_free(const std::string& wanted) const {
    std::string name = wanted;
    for (int number = 2; is_anothers(name) || !added_by_hand(name).empty(); ++number) {
      name = fmt::format("{}-{}", wanted, number);
    }
    return name;
  }

  [[nodiscard]] std::string why_not(const std::string& name) const {
    if (is_anothers(name))
      return "the project in " + quote(holder(name)->root.native()) + " has it";
    return fmt::format("{} were added by hand; to take them over: agents init --name {}",
                       join(added_by_hand(name), ", "), name);
  }

 private:
  fs::path root_;
  std::vector<ProjectRecord> projects_;
  std::vector<Resource> resources_;
};

}  // namespace

Result<fs::path> find_root(const fs::path& folder, const std::vector<ProjectRecord>& projects) {
  const fs::path start = TRY(resolve_links(TRY(absolute_path(folder.native()))));
  const fs::path home = absolute_path("~").and_then(resolve_links).value_or("/");
  std::optional<fs::path> application;
  for (fs::path here = start; here.has_relative_path() && !is_within(home, here);
       here = here.parent_path()) {
    if (is_there(here / kProjectFile) || is_there(here / ".git") ||
        std::ranges::count(projects, here, &ProjectRecord::root) > 0) {
      return here;
    }
    if (!application && looks_like_application(here)) application = here;
  }
  if (start.has_relative_path() && (!is_within(home, start) || is_there(start / kProjectFile))) {
    return application.value_or(start);
  }
  return fail(ErrorCode::kInvalidArgument, quote(start.native()) + " is too wide to be a project",
              "it is your home folder, or holds that",
              "run this in the project's own folder, or write an agents.yaml here");
}

std::string name_of_folder(const fs::path& root) {
  const std::string name = name_like(root.filename().native(), "project");
  return check_project_name(name) ? name : name + "-project";
}

ProjectFile applied_file(const ProjectRecord& project, const TypeRegistryMap& types) {
  return parse_project_file(project.applied, types).value_or(ProjectFile());
}

Result<Identity> identify(const Workspace& workspace, const fs::path& root, const ProjectFile& file,
                          const std::string& chosen) {
  const TypeRegistryMap types = TRY(workspace.types());
  std::vector<ProjectRecord> projects = TRY(workspace.projects());
  std::vector<Resource> resources = TRY(workspace.list_resources());
  const Naming naming(root, std::move(projects), std::move(resources));
  Identity identity{.name = chosen};
  if (naming.own() != nullptr) identity.previous = *naming.own();
  if (!chosen.empty()) {
    if (naming.is_anothers(chosen)) {
      return fail(ErrorCode::kAlreadyExists, "the name " + quote(chosen) + " is taken",
                  naming.why_not(chosen),
                  on_command_line("choose another, or run there: agents init --remove"));
    }
    if (const auto names = naming.added_by_hand(chosen); !names.empty()) {
      identity.notes.push_back("the project takes over what was added by hand: " +
                               join(names, ", "));
    }
  } else if (identity.previous && applied_file(*identity.previous, types).name == file.name) {
    identity.name = identity.previous->name;
  } else {
    const std::string wanted = file.name.empty() ? name_of_folder(root) : file.name;
    identity.name = naming.first_free(wanted);
    if (identity.name != wanted) {
      identity.notes.push_back(fmt::format("here its name is '{}', not '{}': {}", identity.name,
                                           wanted, naming.why_not(wanted)));
    }
  }
  if (const ProjectRecord* holder = naming.holder(identity.name);
      holder != nullptr && holder != naming.own()) {
    identity.abandoned = *holder;
    identity.notes.push_back(
        fmt::format("it takes the name, and the history, of the project that was in '{}'",
                    holder->root.native()));
  }
  return identity;
}

}  // namespace agents::project
