#include "project/drift.hpp"

#include "base/errors.hpp"
#include "base/findings.hpp"
#include "base/text.hpp"
#include "project/init/identity.hpp"
#include "project/init/registration.hpp"

namespace agents::project {
namespace {

constexpr const char* kApplyIt = "look at the plan, and apply it: agents init";

Result<void> compare_file(const ProjectRecord& project, const TypeRegistryMap& types,
                          std::vector<Finding>& findings) {
  const std::optional<std::string> text = TRY(read_project_file(project.root));
  if (!text) {
    findings.push_back({kProjectFile, "agents.yaml is gone; what was last applied still holds",
                        "bring it back, or have a new one written: agents init"});
  } else if (TRY(parse_project_file(*text, types)) != applied_file(project, types)) {
    findings.push_back(
        {kProjectFile,
         "agents.yaml has changed since it was applied, and the change has no effect yet",
         kApplyIt});
  }
  return {};
}

Result<void> compare_registry(const Workspace& workspace, const ProjectRecord& project,
                              const TypeRegistryMap& types, std::vector<Finding>& findings) {
  for (const Registration& each : TRY(plan_registrations(workspace, project.root, project.name,
                                                         applied_file(project, types), {}))) {
    const PlannedResource& planned = each.planned;
    const std::string name = quote(planned.name);
    if (auto overridden = overridden_variables(each)) findings.push_back(std::move(*overridden));
    if (!planned.problem.empty()) {
      const bool is_left_out = planned.action == PlannedResource::Action::kLeaveOut;
      findings.push_back(
          {planned.name,
           name + (is_left_out ? " is not guarded: " : " is not as agents.yaml has it: ") +
               planned.problem,
           planned.fix});
    } else if (planned.action == PlannedResource::Action::kAdd) {
      findings.push_back({planned.name,
                          name + " is in agents.yaml, but is not registered, and so not guarded",
                          kApplyIt});
    } else if (!each.preview.moved_from.empty()) {
      findings.push_back({planned.name,
                          name + " was at " + each.preview.moved_from +
                              ", and the project's files now say " + planned.location,
                          kApplyIt});
    } else if (planned.action == PlannedResource::Action::kUpdate) {
      findings.push_back(
          {planned.name, name + " is registered otherwise than the project's files say", kApplyIt});
    }
  }
  return {};
}

}  // namespace

std::vector<Finding> drift_of(const Workspace& workspace, const ProjectRecord& project) {
  std::vector<Finding> findings;
  const auto note = [&](const Result<void>& compared) {
    if (compared) return;
    findings.push_back(as_finding(compared.error(), kProjectFile));
    findings.back().fatal = false;
  };
  const auto types = workspace.types();
  if (!types) return {as_finding(types.error())};
  note(without_exceptions([&] { return compare_file(project, *types, findings); }));
  note(without_exceptions([&] { return compare_registry(workspace, project, *types, findings); }));
  return findings;
}

}  // namespace agents::project
