#include "project/init/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/detect/detect.hpp"

namespace agents {
namespace project {
namespace {

using Names = std::vector<std::string>;

Result<void> check_options(const InitOptions& options) {
  if (!options.name.empty()) TRY(check_project_name(options.name));
  const Names known = client_names();
  for (const std::string& client : options.clients.value_or(Names())) {
    if (std::ranges::count(known, client) > 0) continue;
    return fail(ErrorCode::kUsage, "unknown client " + quote(client), {},
                did_you_mean(client, known, "use one of: " + join(known, ", ")));
  }
  return {};
}

Names clients_of(const std::optional<ProjectRecord>& project) {
  Names clients;
  for (const std::string& client : client_names()) {
    if (project && project->clients.contains(client)) clients.push_back(client);
  }
  return clients;
}

// The resources that the project's file had when it was applied, but for those that stay.
void plan_dropped(const Workspace& workspace, const ProjectRecord& project,
                  const TypeRegistryMap& types, InitPlan& plan) {
  for (const ResourceEntry& entry : applied_file(project, types).resources) {
    const std::string name = project.name + "/" + entry.name;
    if (std::ranges::count(plan.resources, name, &PlannedResource::name) > 0 ||
        !workspace.resource(name))
      continue;
    plan.resources.push_back(
        {.action = PlannedResource::Action::kRemove, .name = name, .type = entry.type});
  }
}

Result<void> plan_edits(const Workspace& workspace, Work& work) {
  InitPlan& plan = work.plan;
  for (const std::string& client : plan.clients) {
    for (const FileEdit& edit : TRY(client_plan(workspace, work, client)).edits) {
      const fs::path path = TRY(resolve_links(edit.path));
      plan.edits.push_back({path, edit.purpose, !edit.text});
    }
  }
  return {};
}

void add_notes(const Registration& registration, Names& notes) {
  const ResourcePreview& preview = registration.preview;
  const std::string& name = registration.planned.name;
  if (const auto overridden = overridden_variables(registration)) {
    notes.push_back(overridden->problem + "; " + overridden->fix);
  }
  if (!preview.moved_from.empty())
    notes.push_back(fmt::format("'{}' was at {}", name, preview.moved_from));
  if (!preview.shared_with.empty() && preview.redirects) {
    notes.push_back(fmt::format(
        "'{}' is the same database as {}, so a rollback of one takes back the other's work too",
        name, join(preview.shared_with, ", ")));
  }
}

void choose_clients(const InitOptions& options, Work& work) {
  InitPlan& plan = work.plan;
  const Names earlier = clients_of(work.identity.previous);
  const Names found = options.clients ? Names() : find_clients(plan.root);
  plan.clients = options.clients.value_or(earlier.empty() ? found : earlier);
  for (const std::string& client : found) {
    if (std::ranges::count(plan.clients, client) > 0) continue;
    plan.notes.push_back(
        fmt::format("{0} has no hooks here; to add them: agents init --client {0}", client));
  }
  if (!options.clients && plan.clients.empty()) {
    plan.notes.push_back("no coding agent was found; to hook one, add --client and one of: " +
                         join(client_names(), ", "));
  }
}

Result<void> plan_setup(const Workspace& workspace, const InitOptions& options, Work& work) {
  InitPlan& plan = work.plan;
  const TypeRegistryMap types = TRY(workspace.types());
  if (auto text = TRY(read_project_file(plan.root))) {
    plan.file = std::move(*text);
  } else {
    Detection detection = detect_resources(plan.root);
    plan.file = first_project_file(options.name.empty() ? name_of_folder(plan.root) : options.name,
                                   detection.resources);
    plan.notes = std::move(detection.notes);
    plan.edits.push_back({plan.root / kProjectFile, "what is guarded, for you to edit and commit"});
    work.writes_file = true;
  }
  const ProjectFile file = TRY(parse_project_file(plan.file, types));
  const Identity& identity = work.identity =
      TRY(identify(workspace, plan.root, file, options.name));
  plan.name = identity.name;
  plan.max_size = file.max_size;
  std::ranges::copy(identity.notes, std::back_inserter(plan.notes));

  work.registrations = TRY(plan_registrations(workspace, plan.root, plan.name, file, options));
  std::set<std::string> variables;
  for (const Registration& registration : work.registrations) {
    plan.resources.push_back(registration.planned);
    add_notes(registration, plan.notes);
    if (registration.planned.action == PlannedResource::Action::kLeaveOut) continue;
    variables.insert(registration.wanted.variables.begin(), registration.wanted.variables.end());
  }
  for (const auto& earlier : {identity.previous, identity.abandoned}) {
    if (earlier) plan_dropped(workspace, *earlier, types, plan);
  }

  choose_clients(options, work);
  work.setup = {plan.root, plan.name, options.mcp, {variables.begin(), variables.end()}};
  ProjectRecord& record =
      work.record.emplace(ProjectRecord{plan.root, plan.name, plan.file, plan.max_size});
  if (identity.previous) record.clients = identity.previous->clients;
  for (const std::string& client : plan.clients) record.clients.try_emplace(client);
  return {};
}

Result<void> plan_teardown(const Workspace& workspace, const std::vector<ProjectRecord>& projects,
                           Work& work) {
  InitPlan& plan = work.plan;
  const auto project = std::ranges::find(projects, plan.root, &ProjectRecord::root);
  if (project != projects.end()) work.identity.previous = *project;
  plan.name = project == projects.end() ? name_of_folder(plan.root) : project->name;
  work.setup = {.root = plan.root, .name = plan.name, .mcp = true};
  std::set<std::string> clients;
  for (const Names& some : {clients_of(work.identity.previous), find_clients(plan.root)}) {
    clients.insert(some.begin(), some.end());
  }
  plan.clients = plan.options.clients.value_or(Names(clients.begin(), clients.end()));
  if (project == projects.end()) return {};
  if (plan.options.clients) {
    ProjectRecord& record = work.record.emplace(*project);
    for (const std::string& client : plan.clients) record.clients.erase(client);
  } else {
    plan_dropped(workspace, *project, TRY(workspace.types()), plan);
    plan.notes.emplace_back("agents.yaml, the data and the checkpoints stay");
  }
  return {};
}

bool is_same_record(const std::optional<ProjectRecord>& one,
                    const std::optional<ProjectRecord>& other) {
  if (!one || !other) return !one && !other;
  return one->name == other->name && one->applied == other->applied &&
         one->clients == other->clients;
}

}  // namespace

Result<ClientPlan> client_plan(const Workspace& workspace, const Work& work,
                               const std::string& client) {
  if (!work.plan.options.remove) return plan_install(client, work.setup);
  const bool is_last =
      std::ranges::none_of(TRY(workspace.projects()), [&](const ProjectRecord& other) {
        return other.root != work.plan.root && other.clients.contains(client);
      });
  return plan_removal(client, work.setup, is_last);
}

Result<Work> work_for(const Workspace& workspace, const InitOptions& options) {
  TRY(check_options(options));
  const std::vector<ProjectRecord> projects = TRY(workspace.projects());
  Work work{.plan = {.options = options}};
  InitPlan& plan = work.plan;
  plan.root = TRY(find_root(options.folder, projects));
  TRY(options.remove ? plan_teardown(workspace, projects, work)
                     : plan_setup(workspace, options, work));
  TRY(plan_edits(workspace, work));
  plan.changes = !plan.edits.empty() || !is_same_record(work.identity.previous, work.record) ||
                 std::ranges::any_of(plan.resources, [](const PlannedResource& each) {
                   return each.action != PlannedResource::Action::kKeep &&
                          each.action != PlannedResource::Action::kLeaveOut;
                 });
  return work;
}

}  // namespace project

Result<InitPlan> plan_init(const Workspace& workspace, const InitOptions& options) {
  return without_exceptions(
      [&]() -> Result<InitPlan> { return TRY(project::work_for(workspace, options)).plan; });
}

}  // namespace agents
