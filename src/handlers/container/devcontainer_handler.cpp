#include "agents/devcontainer_handler.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/container/devcontainer.hpp"
#include "handlers/directory/directory_handler.hpp"
#include "handlers/isolation.hpp"
#include "handlers/stream_writable.hpp"
#include "tree/repair.hpp"
#include "types/settings.hpp"

namespace agents {
namespace {

namespace container = handlers::container;
using container::Devcontainer;
using container::Place;
using container::Running;
using handlers::DirectoryHandler;

// The workspace folder on this machine.
DirectoryHandler folder_of(HandlerConfig config, fs::path alias = {}) {
  config.settings["path"] = types::setting(config, "workspace_folder");
  return {DirectoryHandler::Shape::kFolder, std::move(config), std::move(alias)};
}

// The same, for paths that may be those of the container. Only one that runs can tell of them.
DirectoryHandler folder_for(const Selection& selection, const HandlerConfig& config,
                            const Context& context) {
  const auto devcontainer = Devcontainer::of(config);
  if (!devcontainer ||
      std::ranges::none_of(selection.paths, [](auto& path) { return path.starts_with('/'); })) {
    return folder_of(config);
  }
  const auto found = devcontainer->find(context);
  return folder_of(config, found && found->has_value() ? (*found)->workspace : "");
}

Result<Running> activate(const HandlerConfig& config, const Context& context) {
  const Devcontainer devcontainer = TRY(Devcontainer::of(config));
  TRY(folder_of(config).validate());
  return devcontainer.activate(context);
}

// Whether the text alone says where in the workspace folder it is.
bool starts_in_workspace(std::string_view path) {
  return !path.starts_with('/') && !is_within(fs::path(path).lexically_normal(), "..");
}

// What a write or a delete of `path` can change, relative to the workspace folder: first the entry
// itself, and last the file that a link there leads to. Fails if checkpoints would not hold that.
Result<std::vector<std::string>> endangered_by(std::string_view path, const HandlerConfig& config,
                                               const Context& context) {
  const Devcontainer devcontainer = TRY(Devcontainer::of(config));
  const auto found = devcontainer.find(context);
  const bool is_running = found && found->has_value();
  if (!is_running && starts_in_workspace(path)) {
    return std::vector<std::string>{fs::path(path).lexically_normal()};
  }
  const Running running = is_running ? **found : TRY(activate(config, context));
  const Place place = TRY(running.files.locate(TRY(running.path_from(path)), context));
  std::vector paths = {TRY(running.in_workspace(place.entry, place))};
  if (place.is_file && place.target != place.entry) {
    paths.push_back(TRY(running.in_workspace(place.target, place)));
  }
  return paths;
}

// Without a container, check_covered() could not know of its mounts.
Result<void> check_as_expected(const Running& running, std::string_view typed,
                               const std::string& path, const Place& place) {
  if (!running.is_new || !starts_in_workspace(typed) || running.in_workspace(path, place))
    return {};
  return fail(ErrorCode::kConflict, quote(typed) + " turns out to be outside the workspace folder",
              "the container has only just been brought up", "repeat the command");
}

// Passes a change on to a stand-in for the workspace folder.
class InWorkspace final : public StreamWritable {
 public:
  InWorkspace(Writable& folder, const HandlerConfig& config) : folder_(folder), config_(config) {}

  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    TRY(container::check_names_a_file(path));
    return folder_.write_from(TRY(paths_for(path, context)).back(), source, context);
  }
  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    TRY(container::check_names_a_child(path));
    return folder_.remove(TRY(paths_for(path, context)).front(), context);
  }

 private:
  Result<std::vector<std::string>> paths_for(std::string_view path, const Context& context) const {
    auto paths = endangered_by(path, config_, context);
    if (paths || paths.error().code != ErrorCode::kConflict) return paths;
    return fail(ErrorCode::kUnsupported, "that change cannot be tried", paths.error().message,
                "try it in a sandbox");
  }

  Writable& folder_;
  const HandlerConfig& config_;
};

}  // namespace

std::unique_ptr<ResourceHandler> container::make_devcontainer_handler(HandlerConfig config) {
  return std::make_unique<DevcontainerHandler>(std::move(config));
}

Result<Location> DevcontainerHandler::location() const {
  TRY(Devcontainer::of(config_));
  return folder_of(config_).location();
}

Result<void> DevcontainerHandler::validate() {
  TRY(Devcontainer::of(config_));
  return folder_of(config_).validate();
}

Result<std::string> DevcontainerHandler::test(const Context& context) {
  const Running running = TRY(activate(config_, context));
  const container::Reply reply = TRY(running.exec.run({"true"}, context));
  if (reply.status != 0) return reply.failure("cannot run a command in the container");
  if (running.workspace.empty()) return "a running container, without the workspace folder";
  return "a running container, with the workspace folder at " + quote(running.workspace);
}

Result<Content> DevcontainerHandler::read(std::string_view path, const Context& context) {
  return read_whole(*this, path, context);
}

Result<void> DevcontainerHandler::read_to(std::string_view path, const ByteSink& sink,
                                          const Context& context) {
  const Running running = TRY(activate(config_, context));
  return running.files.read(TRY(running.path_from(path)), sink, context,
                            running.workspace.empty() ? "/" : running.workspace);
}

Result<std::vector<std::string>> DevcontainerHandler::list_children(std::string_view path,
                                                                    const Context& context) {
  const Running running = TRY(activate(config_, context));
  return running.list(TRY(running.path_from(path)), context);
}

Result<std::vector<Child>> DevcontainerHandler::list_details(std::string_view path,
                                                             const Context& context) {
  std::vector<Child> children = TRY(ResourceHandler::list_details(path, context));
  const Running running = TRY(activate(config_, context));
  container::add_details(running.exec, TRY(running.path_from(path)), children, context);
  return children;
}

Result<DiffResult> DevcontainerHandler::diff(std::string_view other_location,
                                             const DiffOptions& options, const Context& context) {
  TRY(location());
  return folder_of(config_).diff(other_location, options, context);
}

Result<WriteResult> DevcontainerHandler::write(std::string_view path, std::string_view data,
                                               const Context& context) {
  return write_from(path, source_of(data), context);
}

Result<WriteResult> DevcontainerHandler::write_from(std::string_view path, const ByteSource& source,
                                                    const Context& context) {
  TRY(container::check_names_a_file(path));
  const Running running = TRY(activate(config_, context));
  const Place place = TRY(running.files.to_write(TRY(running.path_from(path)), context));
  TRY(check_as_expected(running, path, place.target, place));
  return running.files.write(place, source, context);
}

Result<DeleteResult> DevcontainerHandler::remove(std::string_view path, const Context& context) {
  TRY(container::check_names_a_child(path));
  const Running running = TRY(activate(config_, context));
  const Place place = TRY(running.files.to_remove(TRY(running.path_from(path)), context));
  if (!running.workspace.empty() && is_within(running.workspace, place.entry)) {
    return fail(ErrorCode::kInvalidArgument, "the workspace folder cannot be deleted", {},
                "name something inside it" + see(Action::kList));
  }
  TRY(check_as_expected(running, path, place.entry, place));
  return running.files.remove(place, context);
}

Result<Settings> DevcontainerHandler::place_clone(std::string_view id, const fs::path& folder) {
  const Result<fs::path> file = TRY(Devcontainer::of(config_)).configuration();
  if (!file && file.error().code != ErrorCode::kNotFound) return Failure(file.error());
  const std::string configuration = file ? TRY(read_small_file(*file)) : std::string();
  // Compose tells projects apart by their names, so it would take over the original's containers.
  if (contains(configuration, R"("dockerComposeFile")")) {
    return fail(ErrorCode::kUnsupported, "a container that Compose runs cannot have a sandbox", {},
                "add the folder as a `directory`, and make a sandbox of that");
  }
  const Settings placed = TRY(folder_of(config_).place_clone(id, folder));
  // A repository around the clone is not the original's.
  return Settings{{"workspace_folder", placed.at("path")}, {"mount_git_root", "false"}};
}

Result<void> DevcontainerHandler::seed_clone(ResourceHandler& clone, const Manifest& state,
                                             const Job& job) {
  return folder_of(config_).seed_clone(clone, state, job);
}

Result<void> DevcontainerHandler::remove_clone(const Context& context) {
  auto removed = TRY(Devcontainer::of(config_)).remove(context);
  // Without a client, no container can have been brought up.
  if (!removed && removed.error().code == ErrorCode::kNotFound) return {};
  return removed;
}

Result<Manifest> DevcontainerHandler::merge(const Manifest& ours, Merge& merge, const Job& job) {
  return folder_for(merge.selection, config_, job.context).merge(ours, merge, job);
}

Result<std::unique_ptr<Restore>> DevcontainerHandler::begin_merge(Merge& merge, const Job& job) {
  return folder_for(merge.selection, config_, job.context).begin_merge(merge, job);
}

Result<void> DevcontainerHandler::write_sql(Merge& merge, const ByteSink& sink, const Job& job) {
  return folder_for(merge.selection, config_, job.context).write_sql(merge, sink, job);
}

Result<std::optional<Transition>> DevcontainerHandler::isolate(const Change& change,
                                                               std::string_view /*path*/,
                                                               const Manifest& latest,
                                                               const Job& job) {
  const auto locate = [&](std::string_view path, handlers::Access access) -> Result<std::string> {
    if (access == handlers::Access::kWrite) return TRY(endangered_by(path, config_, {})).back();
    // Without a container, the links on the way are still unresolved.
    const std::string entry = TRY(endangered_by(path, config_, job.context)).front();
    return TRY(folder_of(config_).to_remove(entry)).relative();
  };
  return handlers::tree_transition(handlers::follow_change(change, *this, locate), *this, latest,
                                   job);
}

Result<std::optional<ResourceChanges>> DevcontainerHandler::rehearse(const Change& change,
                                                                     const Manifest* previous,
                                                                     const DiffLimits& limits,
                                                                     const Job& job) {
  const auto in_workspace = [&](Writable& folder) {
    InWorkspace stand_in(folder, config_);
    return change(stand_in);
  };
  return folder_of(config_).rehearse(in_workspace, previous, limits, job);
}

Result<std::vector<Finding>> DevcontainerHandler::diagnose(const Scope& scope,
                                                           const Context& context) {
  return folder_of(config_).diagnose(scope, context);
}

Result<Manifest> DevcontainerHandler::capture(const Manifest* previous, const Job& job) {
  return folder_of(config_).capture(previous, job);
}

Result<ResourceChanges> DevcontainerHandler::compare(const Manifest& before, const Manifest& after,
                                                     const DiffLimits& limits, const Job& job) {
  return folder_of(config_).compare(before, after, limits, job);
}

Result<std::unique_ptr<ResourceHandler>> DevcontainerHandler::view(const Manifest& state,
                                                                   const SpareCloneSource& spare,
                                                                   const Job& job) {
  return folder_of(config_).view(state, spare, job);
}

std::unique_ptr<Repair> DevcontainerHandler::begin_repair(DamageTest is_damaged, const Job& job) {
  return tree::begin_repair(config_, std::move(is_damaged), job);
}

Result<bool> DevcontainerHandler::equivalent(const Manifest& one, const Manifest& other,
                                             const Job& job) {
  return folder_of(config_).equivalent(one, other, job);
}

Result<std::unique_ptr<Restore>> DevcontainerHandler::begin_restore(const Manifest& target,
                                                                    const Job& job) {
  return folder_of(config_).begin_restore(target, job);
}

Result<Node> DevcontainerHandler::part_at(const Manifest& manifest, std::string_view path,
                                          ChunkStore& store) {
  if (!starts_in_workspace(path)) return Checkpointable::part_at(manifest, path, store);
  return folder_of(config_).part_at(manifest, fs::path(path).lexically_normal().native(), store);
}

Result<void> DevcontainerHandler::check_covered(std::string_view path, const Scope& scope) {
  if (!container::check_names_a_child(path)) return {};  // No write or delete is allowed there.
  for (const std::string& each : TRY(endangered_by(path, config_, {}))) {
    TRY(folder_of(config_).check_covered(each, scope));
  }
  return {};
}

}  // namespace agents
