#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "agents/project_record.hpp"
#include "agents/types.hpp"
#include "base/os/file.hpp"
#include "base/sqlite_api.hpp"
#include "catalog/home.hpp"
#include "catalog/records.hpp"

namespace agents::catalog {

inline constexpr const char* kRepairHint = "run: agents verify --repair";

class Recorder;

// The state database, which is a copy of what the ledger holds, arranged for queries. Each change
// is atomic and durable in both. Use from one thread at a time.
class Catalog {
 public:
  static Result<void> create(const fs::path& path);
  static Result<Catalog> open(const Home& home);
  // Replaces a catalog that is damaged or gone (rebuild.cpp). False if records may be missing,
  // because the ledger was damaged too.
  static Result<bool> rebuild(const Home& home);

  // Makes several calls one change, with other writers kept out meanwhile.
  Result<void> transaction(const std::function<Result<void>()>& work) const;
  // Takes in what a process has put into the ledger just before it was killed.
  Result<void> catch_up() const;
  // Drops the ledger's records that later ones have replaced. Only after check_integrity().
  Result<void> compact_ledger() const;

  // Whether rows are as they were written, and none is missing (checks.cpp). All fail with
  // kDamaged. Everything; it must pass before anything is removed because the catalog does not
  // mention it. A sound catalog mends a damaged ledger.
  Result<void> check_integrity() const;
  Result<void> check_resources() const;
  // The user's types.
  Result<void> check_types() const;
  // What an operation on this one relies on.
  Result<void> check(const ResourceRecord& resource) const;
  Result<void> check(const Checkpoint& checkpoint) const;
  Result<void> check(const Operation& operation) const;

  // The registry (registry.cpp).
  Result<TypeRegistryMap> user_types() const;
  Result<void> add_type(const ResourceTypeDefinition& type) const;
  Result<void> remove_type(std::string_view name) const;
  // Sorted by name.
  Result<std::vector<ResourceRecord>> resources() const;
  Result<void> save_resource(const ResourceRecord& resource) const;
  Result<void> remove_resource(std::string_view id) const;

  // Sorted by name.
  Result<std::vector<RemoteRecord>> remotes() const;
  Result<void> save_remote(const RemoteRecord& remote) const;
  Result<void> remove_remote(std::string_view name) const;

  // Projects (projects.cpp). Sorted by name.
  Result<std::vector<ProjectRecord>> projects() const;
  Result<void> save_project(const ProjectRecord& project) const;
  Result<void> remove_project(const fs::path& root) const;
  Result<void> note_hook(const fs::path& root, std::string_view client) const;

  // Checkpoints (checkpoints.cpp). Lists are newest first.
  // Gives the checkpoint its id and time. Its chunks must be durable already.
  Result<void> add_checkpoint(Checkpoint& checkpoint) const;
  // One that has its id, time and origin.
  Result<void> add_pulled(Checkpoint& checkpoint) const;
  Result<void> replace_manifest(const Checkpoint& checkpoint, const Member& member) const;
  Result<void> set_message(std::string_view checkpoint_id, std::string_view message) const;
  // Also removes the steps that it would take back.
  Result<void> remove_checkpoint(std::string_view id) const;
  // One after the other, so that little room on the disk is enough.
  Result<void> remove_checkpoints(const std::vector<std::string>& ids) const;
  Result<std::vector<Checkpoint>> checkpoints(std::string_view id_prefix = {}) const;
  Result<std::optional<Checkpoint>> latest_checkpoint(std::string_view resource_id,
                                                      bool manual_only) const;

  // The resource's last captured state, which need not be a checkpoint. It only saves work.
  Result<std::optional<Manifest>> baseline(std::string_view resource_id) const;
  Result<void> set_baseline(std::string_view resource_id, const Manifest& manifest) const;
  Result<void> clear_baselines() const;

  // The operation log (operations.cpp, steps.cpp). Lists are newest first.
  // Gives the operation its number, ids and time. Only in a transaction, with its steps.
  Result<void> add_operation(Operation& operation) const;
  Result<void> set_isolated(std::int64_t operation) const;
  // Saves its command and its session.
  Result<void> relabel(const Operation& operation) const;
  Result<std::optional<Operation>> operation(std::int64_t number) const;
  Result<std::vector<Operation>> operations(const OperationFilter& filter) const;
  // Those of which one of the three ids starts with it.
  Result<std::vector<Operation>> operations_named(std::string_view id_prefix) const;
  // What a step has changed in a resource, in the workspace's own encoding. It only saves work.
  Result<std::optional<std::string>> summary(std::string_view step_id,
                                             std::string_view resource_id) const;
  Result<void> set_summary(std::int64_t operation, std::string_view step_id,
                           std::string_view resource_id, std::string_view bytes) const;

  // Saves a new step, as the successor of the one that ended last.
  Result<void> begin_step(Step& step) const;
  // Saves a step whose outcome has just been set.
  Result<void> end_step(Step& step) const;
  Result<void> save_step(const Step& step) const;
  Result<std::vector<Step>> steps() const;
  Result<std::vector<Step>> steps_of(std::int64_t operation) const;
  // The resource's steps in that operation and the later ones.
  Result<std::vector<Step>> steps_since(std::string_view resource_id, std::int64_t operation) const;
  // The resource's newest step that is not closed, which an undo takes back.
  Result<std::optional<Step>> last_open_step(std::string_view resource_id) const;
  Result<std::optional<Step>> last_ended_step(std::string_view resource_id) const;
  Result<std::vector<Step>> unfinished_steps() const;
  Result<std::vector<Step>> unfinished_restores() const;

  // What a coding agent is in the middle of (calls.cpp). Newest first.
  Result<std::vector<CallStep>> call_steps() const;
  Result<void> save_call_step(const CallStep& step) const;
  Result<void> remove_call_step(std::int64_t operation) const;
  // The session's last one; empty if there is none.
  Result<std::string> prompt(std::string_view session) const;
  Result<void> set_prompt(std::string_view session, std::string_view prompt) const;

  // For thinning (pruning.cpp).
  // The checkpoints of the tool calls that have begun, and are not judged yet.
  Result<std::vector<std::string>> checkpoints_of_calls() const;
  // Makes the step follow another operation, unless its predecessor has changed meanwhile.
  Result<void> set_previous(const Step& step, std::int64_t previous) const;
  // With its steps. Its checkpoint stays.
  Result<void> remove_operation(std::int64_t number) const;
  // Differs after each change that another connection has made.
  Result<std::int64_t> version() const;

 private:
  Catalog(sqlite_api::Database database, const Home& home);

  static Result<Catalog> open_at(const fs::path& path, const Home& home);
  // Brings a new catalog, or one of format 1, to format 2 (upgrade.cpp).
  Result<void> upgrade() const;
  Result<void> link_steps() const;

  // Every change to a row that the ledger holds is in a transaction().
  Result<void> change(std::string_view sql, sqlite_api::Parameters parameters) const;

  Result<void> insert(Checkpoint& checkpoint) const;
  Result<std::vector<Checkpoint>> select_checkpoints(std::string_view condition,
                                                     sqlite_api::Parameters parameters) const;
  Result<std::vector<Operation>> select_operations(std::string_view condition,
                                                   sqlite_api::Parameters parameters) const;
  Result<std::vector<Step>> select_steps(std::string_view condition,
                                         sqlite_api::Parameters parameters) const;

  sqlite_api::Database database_;
  std::shared_ptr<Recorder> recorder_;
  std::optional<Error> unsealed_;  // Why a catalog of format 1 could not be upgraded.
};

}  // namespace agents::catalog
