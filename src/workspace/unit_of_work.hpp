#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agents/workspace.hpp"
#include "base/errors.hpp"
#include "base/os/file_lock.hpp"
#include "base/redaction.hpp"
#include "catalog/catalog.hpp"
#include "catalog/home.hpp"
#include "store/store.hpp"
#include "workspace/hiding/conceal.hpp"

namespace agents::workspace {

using catalog::ResourceRecord;

// What a Workspace and its handles share. It never changes, so threads need no lock for it.
struct Environment {
  catalog::Home home;
  std::map<std::string, HandlerFactory, std::less<>> handlers;
  std::chrono::milliseconds lock_timeout;
  std::optional<std::set<std::string>>
      visible_ids;  // In a restricted view: the ids of its resources.
  std::string session;
  std::string prompt;
};

// A resource with its handler.
struct BoundResource {
  ResourceRecord record;
  std::string handler_type;
  std::unique_ptr<ResourceHandler> handler;
  Location location;

  // Null if the handler lacks the ability.
  template <class Ability>
  [[nodiscard]] Ability* as() const {
    return dynamic_cast<Ability*>(handler.get());
  }

  // Fails with kUnsupported if the handler lacks it. `what` is "writing", "queries", …
  template <class Ability>
  Result<Ability*> require(std::string_view what) const {
    if (auto* ability = as<Ability>()) return ability;
    return unsupported(what);
  }

  [[nodiscard]] Failure unsupported(std::string_view what) const;
};

// One operation's view of the state folder, with the registry as it was at the start.
class UnitOfWork {
 public:
  static Result<UnitOfWork> open(const Environment& environment);

  [[nodiscard]] const catalog::Home& home() const { return environment_.home; }
  [[nodiscard]] const catalog::Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const TypeRegistryMap& types() const { return types_; }
  [[nodiscard]] const std::vector<ResourceRecord>& registered() const { return registered_; }
  // Without hidden clones, and without what a restricted view does not reach.
  [[nodiscard]] const std::vector<ResourceRecord>& resources() const { return resources_; }
  [[nodiscard]] const std::vector<std::string>& secrets_seen() const { return secrets_seen_; }
  void note_secret(std::string secret);
  // An error as a line of a warning, with those secrets masked.
  [[nodiscard]] std::string describe(const Error& error) const;

  [[nodiscard]] const std::string& session() const { return environment_.session; }
  [[nodiscard]] const std::string& prompt() const { return environment_.prompt; }

  [[nodiscard]] bool is_visible(const std::string& resource_id) const;
  [[nodiscard]] bool is_restricted() const { return environment_.visible_ids.has_value(); }
  // Fails in a restricted view.
  Result<void> require_full_access() const;
  // Newest first, each with only the members that are within reach, if it has any.
  Result<std::vector<catalog::Checkpoint>> checkpoints(std::string_view id_prefix = {}) const;

  // Reads the registry again, as a change to it must once it holds the catalog's write lock.
  Result<void> reload();

  // Resolves the resource's secrets. Fails with kUnsupported if its type has no handler, and with
  // kConflict if a variable or a file now makes it point elsewhere.
  Result<BoundResource> bind(const ResourceRecord& record);
  // The same for a caller that checks the location itself, or does not go there.
  Result<BoundResource> bind_wherever(const ResourceRecord& record);
  // The resource's fields, with their secrets.
  Result<Settings> settings_of(const ResourceRecord& record);
  // A handler without a location, which is enough to compare two checkpoints.
  Result<BoundResource> bind_detached(const catalog::Member& member) const;

  [[nodiscard]] bool is_kind_of(const ResourceRecord& record, std::string_view type) const;
  // The files and folders on this machine that the resource stands for.
  [[nodiscard]] std::vector<fs::path> data_paths(const ResourceRecord& record) const;
  // The files that fields take secrets and private keys from, and their copies in sandboxes.
  [[nodiscard]] std::vector<fs::path> secret_files() const;
  // The paths that are not any other resource's to change: the state folder, the read-only
  // resources, the folders and secrets of remotes and, in a restricted view, all files of secrets.
  [[nodiscard]] const std::vector<GuardedPath>& guarded_paths();
  // As place_of_remote() gives them.
  [[nodiscard]] const std::vector<fs::path>& remote_places() const { return remote_places_; }

  // Taken at first use and held to the end, so that gc removes nothing meanwhile. Take it after
  // lock(), and before reading a manifest from the catalog.
  Result<store::Store*> store(const Context& context,
                              FileLock::Mode lease = FileLock::Mode::kShared);

  // Makes other checkpoints of these resources and changes to them wait for the end.
  Result<void> lock(std::vector<const ResourceRecord*> records, const Context& context);

 private:
  UnitOfWork(const Environment& environment, catalog::Catalog catalog)
      : environment_(environment), catalog_(std::move(catalog)) {}

  Result<BoundResource> make_handler(const ResourceRecord& record, HandlerConfig config) const;

  const Environment& environment_;
  catalog::Catalog catalog_;
  TypeRegistryMap types_;
  std::vector<ResourceRecord> registered_;
  std::vector<ResourceRecord> resources_;
  std::vector<GuardedPath> remote_paths_;
  std::vector<fs::path> remote_places_;
  std::vector<std::string> secrets_seen_;
  std::set<std::string> env_files_seen_;
  std::optional<std::vector<GuardedPath>> guarded_;
  std::map<std::string, FileLock> locks_;  // By resource id.
  std::unique_ptr<store::Store> store_;
};

// Runs one public operation: no exception leaves it, no secret is in its error, and nothing
// that the view hides is in its result.
template <class Operation>
[[nodiscard]] std::invoke_result_t<Operation, UnitOfWork&> with_unit_of_work(
    const Environment& environment, Operation operation) {
  return without_exceptions([&]() -> std::invoke_result_t<Operation, UnitOfWork&> {
    UnitOfWork unit = TRY(UnitOfWork::open(environment));
    auto result = without_exceptions([&] { return operation(unit); });
    if (unit.is_restricted()) conceal_result(unit, result);
    if (!result) result.error() = redacted(std::move(result.error()), unit.secrets_seen());
    return result;
  });
}

}  // namespace agents::workspace
