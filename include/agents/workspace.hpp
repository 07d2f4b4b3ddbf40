#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"
#include "agents/context.hpp"
#include "agents/diagnosis.hpp"
#include "agents/handler.hpp"
#include "agents/history.hpp"
#include "agents/past.hpp"
#include "agents/project_record.hpp"
#include "agents/remotes.hpp"
#include "agents/resource.hpp"
#include "agents/resource_handle.hpp"
#include "agents/result.hpp"
#include "agents/sandboxes.hpp"
#include "agents/status.hpp"
#include "agents/tool_call.hpp"
#include "agents/types.hpp"

namespace agents {

struct WorkspaceOptions {
  // The state folder. If empty: $AGENTS_HOME, else $XDG_DATA_HOME/agents.
  std::filesystem::path home;
  // How long to wait for a lock that another program holds on a resource.
  std::chrono::milliseconds lock_timeout{5000};
  // A program's own handlers, by type name. Subtypes inherit them.
  std::map<std::string, HandlerFactory, std::less<>> handlers;
  // For a repair: also opens a folder whose FORMAT file is damaged, and writes that again.
  bool mend_format = false;
};

// What Workspace::add_resource() would do.
struct ResourcePreview {
  bool exists = false;    // A resource has that name.
  bool changes = true;    // It is new, or would not stay as it is.
  bool redirects = true;  // Its type, fields, env file or location would change too.
  // The rest is set only on request.
  std::optional<Location> location;
  std::optional<Error> problem;  // Why it has no location, such as a variable that is not set.
  std::string moved_from;        // Where it is registered, if that is elsewhere.
  std::vector<std::string> shared_with;  // The other resources that are registered there.
  // Where it would be if these variables of the environment won over its env file, if elsewhere.
  std::vector<std::string> overridden;
  std::string overridden_location;
};

// The registry of types and resources, and their history. Any number of threads and processes
// can use one state folder at once; changes to one resource take turns. No exception leaves it.
//
// A selector is a resource's name or a namespace. A checkpoint id may be cut to a unique prefix
// of six characters or more.
class Workspace {
 public:
  // Creates the state folder if need be. Refuses one written by a newer release.
  [[nodiscard]] static Result<Workspace> open(WorkspaceOptions options = {});

  [[nodiscard]] const std::filesystem::path& home() const;

  // A view for a client that is not trusted with the rest. It has only the resources that are
  // selected now, and only their part of each checkpoint. Its SQL cannot reach beyond a resource,
  // it reads no file that holds a secret, and it refuses all that changes the registry or removes
  // history.
  [[nodiscard]] Result<Workspace> restricted_to(const std::vector<std::string>& selectors) const;

  // A view whose steps belong to that session, and record the prompt that led to them.
  [[nodiscard]] Workspace in_session(std::string session, std::string prompt = {}) const;

  // Types.
  [[nodiscard]] Result<TypeRegistryMap> types() const;
  [[nodiscard]] Result<void> add_type(const ResourceTypeDefinition& type) const;
  // Refuses a built-in type, one that has children, and one that a resource uses.
  [[nodiscard]] Result<void> remove_type(std::string_view name) const;

  // Resources.
  [[nodiscard]] Result<Resource> add_resource(const ResourceRequest& request) const;
  // Changes nothing, and connects to nothing. Only with `locate` does it read the variables and
  // files that the fields refer to.
  [[nodiscard]] Result<ResourcePreview> preview_resource(const ResourceRequest& request,
                                                         bool locate = true) const;
  // Sorted by name. With a type, only the resources of that type and its subtypes.
  [[nodiscard]] Result<std::vector<Resource>> list_resources(std::string_view type = {}) const;
  [[nodiscard]] Result<Resource> find_resource(std::string_view name) const;
  // Forgets the resource; its data and checkpoints stay. A sandbox is discarded.
  [[nodiscard]] Result<void> remove_resource(std::string_view name) const;
  [[nodiscard]] Result<ResourceHandle> resource(std::string_view name) const;

  // Projects. "agents/project.hpp" sets one up.
  [[nodiscard]] Result<std::vector<ProjectRecord>> projects() const;
  // The innermost one that holds the folder.
  [[nodiscard]] Result<std::optional<ProjectRecord>> project_at(
      const std::filesystem::path& folder) const;
  // Replaces the one with that root.
  [[nodiscard]] Result<void> save_project(const ProjectRecord& project) const;
  // Its resources stay.
  [[nodiscard]] Result<void> remove_project(const std::filesystem::path& root) const;
  // Records that one of the client's hooks has fired just now.
  [[nodiscard]] Result<void> note_hook(const std::filesystem::path& root,
                                       std::string_view client) const;

  // History.
  [[nodiscard]] Result<CheckpointResult> checkpoint(const std::vector<std::string>& selectors,
                                                    const CheckpointOptions& options = {},
                                                    const Context& context = {}) const;
  // Whether a checkpoint and a rollback will work, and what would not come back. It changes
  // nothing. Sorted by name; without a selector, for every resource.
  [[nodiscard]] Result<std::vector<Diagnosis>> doctor(std::string_view selector = {},
                                                      const Context& context = {}) const;
  // What is guarded, and what has changed since it was last recorded. It records nothing.
  [[nodiscard]] Result<Status> status(std::string_view selector = {},
                                      const Context& context = {}) const;
  // Newest first. Without a selector, every checkpoint, those of removed resources too.
  [[nodiscard]] Result<std::vector<CheckpointInfo>> log(std::string_view selector = {}) const;

  // From a checkpoint to another, or to the present state if `to` is empty. In that case `from`
  // may be a selector, which stands for its latest manual checkpoint.
  [[nodiscard]] Result<ChangeSet> diff(std::string_view from, std::string_view to = {},
                                       const CompareOptions& options = {},
                                       const Context& context = {}) const;

  // The same changes of one database, as a script for its engine's own client.
  [[nodiscard]] Result<void> diff_sql(std::string_view from, std::string_view to,
                                      const ByteSink& sink, const CompareOptions& options = {},
                                      const Context& context = {}) const;

  // Checkpoints the present state, checks every member, and only then restores them.
  [[nodiscard]] Result<RollbackResult> rollback(std::string_view checkpoint_id,
                                                const RollbackOptions& options = {},
                                                const Context& context = {}) const;
  // Reverts the last write, delete, run, commit, rollback or revert, and one more each time.
  [[nodiscard]] Result<RollbackResult> undo(std::string_view selector,
                                            const UndoOptions& options = {},
                                            const Context& context = {}) const;
  [[nodiscard]] Result<std::vector<UnfinishedRollback>> unfinished_rollbacks() const;

  // Steps. One is named by its id, a unique prefix, or "last": the newest that is not "outside".
  // Newest first.
  [[nodiscard]] Result<std::vector<StepInfo>> steps(const StepFilter& filter = {},
                                                    const Context& context = {}) const;
  [[nodiscard]] Result<StepChanges> show(std::string_view step, const CompareOptions& options = {},
                                         const Context& context = {}) const;
  // Takes back the changes of steps, or of one range "CHECKPOINT..CHECKPOINT", and keeps all later
  // ones. If they conflict it changes nothing, and fails with kConflict and Error::conflicts.
  [[nodiscard]] Result<RollbackResult> revert(const std::vector<std::string>& steps,
                                              const RevertOptions& options = {},
                                              const Context& context = {}) const;
  // The same for every step of a session.
  [[nodiscard]] Result<RollbackResult> revert_session(std::string_view session,
                                                      const RevertOptions& options = {},
                                                      const Context& context = {}) const;

  // Runs: whatever changes the resources between these two calls is one step. No lock
  // is held meanwhile.
  [[nodiscard]] Result<StartedRun> begin_run(const std::vector<std::string>& selectors,
                                             const RunOptions& options = {},
                                             const Context& context = {}) const;
  [[nodiscard]] Result<ChangeSet> finish_run(const StartedRun& run, const DiffLimits& limits = {},
                                             const Context& context = {}) const;

  // What the step has destroyed, and which guards it breaks. It is reverted if one of them says so.
  [[nodiscard]] Result<Verdict> enforce_guards(std::string_view step,
                                               const Context& context = {}) const;

  // A coding agent's work, in the view's session. Each event may come from another process, and
  // any may fail to come. Steps never overlap: what changed goes to the call that ends first.
  // Ends the calls that are left over, and keeps the prompt for the steps that follow.
  [[nodiscard]] Result<CallReport> begin_turn(std::string_view selector, std::string_view prompt,
                                              const Context& context = {}) const;
  // It leaves out a resource whose server is down, and fails if any other has no checkpoint.
  [[nodiscard]] Result<CallReport> begin_call(std::string_view selector, const ToolCall& call,
                                              const Context& context = {}) const;
  // Enforces the guards. A call that never began gets what has changed since the last step.
  [[nodiscard]] Result<CallReport> end_call(std::string_view selector, const ToolCall& call,
                                            const Context& context = {}) const;
  // Ends the calls that are left over.
  [[nodiscard]] Result<CallReport> end_turn(std::string_view selector,
                                            const Context& context = {}) const;

  // The past. ResourceHandle::at() reads it.
  // The same as at(), but the name may also be that of a member of a pulled checkpoint.
  [[nodiscard]] Result<ResourceHandle> resource_at(std::string_view name,
                                                   std::string_view when) const;
  // The steps that changed a row, which the values of its key name as text.
  [[nodiscard]] Result<Blame> blame_row(std::string_view resource, std::string_view table,
                                        const std::vector<std::string>& key,
                                        const BlameOptions& options = {},
                                        const Context& context = {}) const;
  [[nodiscard]] Result<Blame> blame_file(std::string_view resource, std::string_view path,
                                         const BlameOptions& options = {},
                                         const Context& context = {}) const;
  // Writes a folder, a database file or, for a server, an SQL script. It needs only the store.
  [[nodiscard]] Result<ExportResult> export_to(std::string_view resource, std::string_view when,
                                               const std::filesystem::path& path,
                                               const ExportOptions& options = {},
                                               const Context& context = {}) const;

  // Sandboxes. The "sandbox/" of a name may be left out.
  // Without a name, one is made up.
  [[nodiscard]] Result<SandboxInfo> create_sandbox(std::string_view resource,
                                                   std::string_view name = {},
                                                   const Context& context = {}) const;
  // The same with the resource as it was then.
  [[nodiscard]] Result<SandboxInfo> create_sandbox_at(std::string_view resource,
                                                      std::string_view when,
                                                      std::string_view name = {},
                                                      const Context& context = {}) const;
  // The variables that lead a program to the clone in place of its original. They hold secrets.
  [[nodiscard]] Result<std::map<std::string, std::string>> sandbox_variables(
      std::string_view name) const;
  // Sorted by name.
  [[nodiscard]] Result<std::vector<SandboxInfo>> list_sandboxes() const;
  // From the state that it was cloned from to its present one.
  [[nodiscard]] Result<ChangeSet> diff_sandbox(std::string_view name, const DiffLimits& limits = {},
                                               const Context& context = {}) const;
  // Merges its changes into the original, as a step, and discards it. Conflicts are as in revert().
  [[nodiscard]] Result<CommitResult> commit_sandbox(std::string_view name,
                                                    const CommitOptions& options = {},
                                                    const Context& context = {}) const;
  // Removes the clone, and the checkpoints that hold nothing else.
  [[nodiscard]] Result<void> discard_sandbox(std::string_view name,
                                             const Context& context = {}) const;

  // Remotes. Without a selector, all checkpoints move. What a step has left moves as a checkpoint.
  [[nodiscard]] Result<Remote> add_remote(const Remote& remote, const Context& context = {}) const;
  // Sorted by name.
  [[nodiscard]] Result<std::vector<Remote>> list_remotes() const;
  // Forgets the remote. What it holds stays there, and what was pulled stays here.
  [[nodiscard]] Result<void> remove_remote(std::string_view name) const;
  [[nodiscard]] Result<TransferResult> push(std::string_view remote, std::string_view selector = {},
                                            const Context& context = {}) const;
  [[nodiscard]] Result<TransferResult> pull(std::string_view remote, std::string_view selector = {},
                                            const Context& context = {}) const;
  // As gc(), for the remote's checkpoints. Other machines may push and pull meanwhile.
  [[nodiscard]] Result<GcResult> gc_remote(std::string_view remote, const GcOptions& options = {},
                                           const Context& context = {}) const;

  // Upkeep.
  // Removes a checkpoint and returns its full id. gc() frees the data.
  [[nodiscard]] Result<std::string> forget(std::string_view checkpoint_id,
                                           const Context& context = {}) const;
  [[nodiscard]] Result<GcResult> gc(const GcOptions& options = {},
                                    const Context& context = {}) const;
  // Removes the project's old automatic checkpoints until it is within its `max_size`.
  [[nodiscard]] Result<GcResult> thin(const ProjectRecord& project,
                                      const Context& context = {}) const;
  [[nodiscard]] Result<VerifyResult> verify(const Context& context = {}) const;
  // Reads all that the remote holds.
  [[nodiscard]] Result<VerifyResult> verify_remote(std::string_view remote,
                                                   const Context& context = {}) const;
  // Rebuilds the catalog and the index where they are damaged, takes good copies of damaged chunks
  // from the resources and from a remote (any, unless one is named), and verifies.
  [[nodiscard]] Result<VerifyResult> repair(std::string_view remote = {},
                                            const Context& context = {}) const;

 private:
  friend class ResourceHandle;
  explicit Workspace(std::shared_ptr<const workspace::Environment> environment);

  std::shared_ptr<const workspace::Environment> environment_;
};

}  // namespace agents
