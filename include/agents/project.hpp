#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agents/workspace.hpp"

// Sets up a project as `agents init` does: first a plan for a person to read, then the work.
namespace agents {

struct InitOptions {
  std::filesystem::path folder = ".";  // Any folder of the project.
  std::string name;                    // Its namespace, in place of the one in agents.yaml.
  // The coding agents to hook. Unless they are given: those of the last time, or else those found.
  std::optional<std::vector<std::string>> clients;
  bool mcp = false;     // Registers the MCP server with them too.
  bool remove = false;  // Takes out the hooks and, unless `clients` are given, the resources.
  // What the person has agreed to.
  std::vector<std::string> allowed_hosts;
  std::vector<std::string> trusted_resources;
};

// Something that a resource needs a yes of its own for. Until then it is not registered.
struct Consent {
  enum class Kind {
    kHost,   // It connects to another machine. `subject` is for `allowed_hosts`.
    kTrust,  // It may run a program, or reaches outside the project. For `trusted_resources`.
  };

  Kind kind = Kind::kHost;
  std::string subject;
  std::string reason;  // A sentence that says what would happen.

  bool operator==(const Consent&) const = default;
};

// Safe to print.
struct PlannedResource {
  enum class Action { kAdd, kUpdate, kKeep, kRemove, kLeaveOut };

  Action action = Action::kAdd;
  std::string name;  // With its namespace.
  std::string type;
  std::string location;  // Empty if it is not known.
  // The variables and files whose values it uses, and the fields of a type that may run a program.
  std::vector<std::string> uses;
  bool read_only = false;
  std::vector<std::string> excludes;
  std::vector<std::string> volatiles;
  std::vector<std::string> hidden;
  Guard guard;
  // Why it is left out, or stays as it was registered; and how to mend that.
  std::string problem;
  std::string fix;
  std::vector<Consent> consents;  // Those that are still needed. A yes may bring up another.

  bool operator==(const PlannedResource&) const = default;
};

struct PlannedEdit {
  std::filesystem::path path;  // With links resolved.
  std::string purpose;
  bool removes = false;

  bool operator==(const PlannedEdit&) const = default;
};

struct InitPlan {
  InitOptions options;
  std::filesystem::path root;
  std::string name;
  std::string file;  // The text of agents.yaml, which `edits` has if it is new.
  std::uint64_t max_size = ProjectRecord::kDefaultMaxSize;
  std::vector<PlannedResource> resources;
  std::vector<std::string> clients;
  std::vector<PlannedEdit> edits;
  std::vector<std::string> notes;
  bool changes = false;  // Whether applying it would change anything.
};

struct InitResult {
  std::vector<Diagnosis> diagnoses;
  std::string checkpoint_id;  // Empty if none was due, or none could be taken.
  std::vector<std::string> warnings;
  std::vector<std::string> steps_for_person;
  // False if a registered resource cannot be checkpointed, for another reason than that its server
  // is down or its data is not there yet. Hooks then block the coding agent.
  bool ready = true;
};

// Changes nothing, runs nothing of the project's, and connects to nothing.
[[nodiscard]] Result<InitPlan> plan_init(const Workspace& workspace,
                                         const InitOptions& options = {});

// Fails with kConflict if the project has changed since the plan was made. If it is interrupted, a
// new plan has the rest.
[[nodiscard]] Result<InitResult> apply_init(const Workspace& workspace, const InitPlan& plan,
                                            const Context& context = {});

}  // namespace agents
