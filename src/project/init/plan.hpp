#pragma once

#include <optional>
#include <vector>

#include "agents/project.hpp"
#include "project/clients/clients.hpp"
#include "project/init/identity.hpp"
#include "project/init/registration.hpp"

namespace agents::project {

// A plan, and what carrying it out needs. It may hold passwords.
struct Work {
  InitPlan plan;
  bool writes_file = false;
  Identity identity;
  std::vector<Registration> registrations;
  ClientSetup setup;
  std::optional<ProjectRecord> record;  // As it is to be. Nothing if the project is removed.
};

Result<Work> work_for(const Workspace& workspace, const InitOptions& options);

// What is left to do for one of the plan's clients, as its files are now.
Result<ClientPlan> client_plan(const Workspace& workspace, const Work& work,
                               const std::string& client);

}  // namespace agents::project
