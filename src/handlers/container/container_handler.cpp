#include "handlers/container/container_handler.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agents/redaction.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/container/coverage.hpp"
#include "handlers/container/diagnosis.hpp"
#include "handlers/container/dry_run.hpp"
#include "handlers/container/restore/goal.hpp"
#include "handlers/container/restore/restore.hpp"
#include "handlers/isolation.hpp"
#include "handlers/live_diff.hpp"
#include "handlers/tree_view.hpp"
#include "tree/compare/compare.hpp"
#include "tree/repair.hpp"
#include "types/settings.hpp"

namespace agents::handlers {
namespace {

using container::path_from;
using container::Words;
using types::setting;
using Kind = tree::Entry::Kind;

constexpr std::string_view kClonePrefix = "agents-sandbox-";

Result<Words> volumes_in(const std::string& list) {
  Words volumes;
  for (const std::string_view item : split(list, ',')) {
    if (trim(item).empty()) continue;
    volumes.push_back(TRY(path_from(trim(item))));
    if (!trim(item).starts_with('/') || volumes.back() == "/") {
      return fail(
          ErrorCode::kInvalidArgument, quote(item) + " is not the path of a volume", {},
          on_command_line(
              "give --volumes the paths at which they are mounted, as in /data,/var/lib/app"));
    }
  }
  std::ranges::sort(volumes);
  volumes.erase(std::ranges::unique(volumes).begin(), volumes.end());
  return volumes;
}

// Takes a URL such as unix:///run/docker.sock, tcp://[::1]:2375 or ssh://user@host/path.
bool is_remote(std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end != std::string_view::npos) url.remove_prefix(scheme_end + 3);
  url = url.substr(0, url.find('/'));
  url.remove_prefix(url.rfind('@') + 1);
  url = url.starts_with('[') ? url.substr(1, url.find(']') - 1) : url.substr(0, url.find(':'));
  return !types::is_local_host(std::string(url));
}

// A mount on one side only, as between a container and its sandbox, is a note and no change.
Result<bool> is_mount_in(const Manifest& manifest, const std::string& path, ChunkStore& store) {
  const auto entry = TRY(tree::entry_at(TRY(tree::load_tree(manifest, store)), path, store));
  return entry && entry->kind == Kind::kExcluded;
}

// A checkpoint that the user took holds the secrets that a bind mount among the volumes shows.
std::vector<GuardedPath> guarded_in_volumes(const container::Root& root, const Context& context) {
  if (const auto inspection = root.container.inspect_any(context)) {
    return container::Mounts(*inspection, {}, root.guarded).guarded();
  }
  std::vector<GuardedPath> volumes;
  volumes.reserve(root.volumes.size());
  for (const std::string& volume : root.volumes) {
    volumes.push_back({volume, "a volume that may hold secrets"});
  }
  return volumes;
}

}  // namespace

Result<container::Root> ContainerHandler::root() const {
  auto client =
      TRY(container::Client::of(engine_ == Engine::kDocker ? "docker" : "podman", config_));
  auto named = TRY(container::Container::named(std::move(client), setting(config_, "container")));
  Words volumes = TRY(volumes_in(setting(config_, "volumes")));
  return container::Root{std::move(named), std::move(volumes), config_.guarded};
}

Result<container::Files> ContainerHandler::files(const Context& context) const {
  const container::Container running = TRY(root()).container;
  container::Inspection inspection = TRY(running.inspect(context));
  return container::Files(running.as_its_user(), running.as_its_user(), std::move(inspection),
                          config_);
}

Result<Location> ContainerHandler::location() const {
  const std::string name = TRY(root()).container.name();
  const std::string engine =
      environment_variable(engine_ == Engine::kDocker ? "DOCKER_HOST" : "CONTAINER_HOST")
          .value_or("");
  if (!is_remote(engine)) return Location{.text = name};
  return Location{
      .text = name + " at " + mask_database_url(engine), .remote = true, .address = name};
}

Result<void> ContainerHandler::validate() {
  TRY(root());
  return {};
}

Result<std::string> ContainerHandler::test(const Context& context) {
  const container::Inspection found = TRY(TRY(root()).container.inspect(context));
  return "a running container of the image " + quote(found.image);
}

Result<Content> ContainerHandler::read(std::string_view path, const Context& context) {
  return read_whole(*this, path, context);
}

Result<void> ContainerHandler::read_to(std::string_view path, const ByteSink& sink,
                                       const Context& context) {
  const std::string absolute = TRY(path_from(path));
  return TRY(files(context)).read(absolute, sink, context);
}

// One call to the engine, unless that fails and the reason is wanted.
Result<std::vector<std::string>> ContainerHandler::list_children(std::string_view path,
                                                                 const Context& context) {
  const container::Container named = TRY(root()).container;
  auto names = container::list_folder(named.as_its_user(), TRY(path_from(path)), context);
  if (!names && names.error().code != ErrorCode::kTimeout) TRY(named.inspect(context));
  return names;
}

Result<std::vector<Child>> ContainerHandler::list_details(std::string_view path,
                                                          const Context& context) {
  std::vector<Child> children = TRY(ResourceHandler::list_details(path, context));
  const container::Shell shell = TRY(root()).container.as_its_user();
  container::add_details(shell, TRY(path_from(path)), children, context);
  return children;
}

Result<DiffResult> ContainerHandler::diff(std::string_view other_location,
                                          const DiffOptions& options, const Context& context) {
  ContainerHandler other(engine_, config_);
  other.config_.settings["container"] = other_location;
  return diff_with(other, options, context);
}

Result<DiffResult> ContainerHandler::diff_with(ResourceHandler& other, const DiffOptions& options,
                                               const Context& context) {
  auto* theirs = dynamic_cast<ContainerHandler*>(&other);
  if (theirs == nullptr) return ResourceHandler::diff_with(other, options, context);
  TRY(theirs->validate());
  const Scope scope{.excludes = {config_.excludes, theirs->config_.excludes}};
  return diff_live(*this, *theirs, scope, config_, options.limits, context);
}

Result<WriteResult> ContainerHandler::write_from(std::string_view path, const ByteSource& source,
                                                 const Context& context) {
  TRY(container::check_names_a_file(path));
  const container::Files inside = TRY(files(context));
  return inside.write(TRY(inside.to_write(TRY(path_from(path)), context)), source, context);
}

Result<DeleteResult> ContainerHandler::remove(std::string_view path, const Context& context) {
  TRY(container::check_names_a_child(path));
  const container::Files inside = TRY(files(context));
  return inside.remove(TRY(inside.to_remove(TRY(path_from(path)), context)), context);
}

Result<Settings> ContainerHandler::place_clone(std::string_view id, const fs::path& /*folder*/) {
  TRY(root());
  return Settings{{"container", fmt::format("{}{}", kClonePrefix, id)}};
}

Result<void> ContainerHandler::seed_clone(ResourceHandler& clone, const Manifest& /*state*/,
                                          const Job& job) {
  const container::Root copy = TRY(dynamic_cast<ContainerHandler&>(clone).root());
  return TRY(root()).container.copy_to(copy.container, job.context);
}

Result<void> ContainerHandler::remove_clone(const Context& context) {
  const container::Container copy = TRY(root()).container;
  if (copy.name().starts_with(kClonePrefix)) return copy.remove_copy(context);
  return fail(ErrorCode::kInvalidArgument, quote(copy.name()) + " is no sandbox's container");
}

Result<std::optional<ResourceChanges>> ContainerHandler::rehearse(const Change& change,
                                                                  const Manifest* previous,
                                                                  const DiffLimits& limits,
                                                                  const Job& job) {
  const container::Files inside = TRY(files(job.context));
  const Manifest before = TRY(capture(previous, job));
  const Manifest after = TRY(container::change_captured(inside, config_, before, change, job));
  ResourceChanges changes = TRY(compare(before, after, limits, job));
  if (changes.empty()) changes.notes = before.not_covered;  // The change may lie there.
  return changes;
}

Result<std::uint64_t> ContainerHandler::measure(const Scope& scope, const Context& context) {
  return container::measure_container(TRY(root()), scope, context);
}

Result<std::vector<Finding>> ContainerHandler::diagnose(const Scope& scope,
                                                        const Context& context) {
  return container::diagnose_container(TRY(root()), scope, context);
}

Result<Manifest> ContainerHandler::capture(const Manifest* previous, const Job& job) {
  tree::Tree earlier;
  if (previous != nullptr) earlier = tree::load_tree(*previous, job.store).value_or(earlier);
  return container::capture_container(TRY(root()), earlier, job);
}

Result<ResourceChanges> ContainerHandler::compare(const Manifest& before, const Manifest& after,
                                                  const DiffLimits& limits, const Job& job) {
  const Manifest first = TRY(container::comparable(before, after, job));
  const Manifest second = TRY(container::comparable(after, first, job));
  ResourceChanges changes = TRY(tree::compare_trees(first, second, limits, job));
  for (FileChange& file : std::exchange(changes.files, {})) {
    const bool one_sided = file.kind == ChangeKind::kModified && (!file.before || !file.after);
    if (one_sided && TRY(is_mount_in(file.before ? after : before, file.path, job.store))) continue;
    changes.files.push_back(std::move(file));
  }
  return changes;
}

Result<std::unique_ptr<ResourceHandler>> ContainerHandler::view(const Manifest& state,
                                                                const SpareCloneSource& /*spare*/,
                                                                const Job& job) {
  TreeSite site{.root = "/", .is_on_this_machine = false, .hidden = config_.hidden};
  if (config_.confined) site.guarded = guarded_in_volumes(TRY(root()), job.context);
  return view_tree(std::move(site), state, job);
}

std::unique_ptr<Repair> ContainerHandler::begin_repair(DamageTest is_damaged, const Job& job) {
  return tree::begin_repair(config_, std::move(is_damaged), job);
}

Result<bool> ContainerHandler::equivalent(const Manifest& one, const Manifest& other,
                                          const Job& job) {
  return container::are_equivalent(one, other, job);
}

Result<std::unique_ptr<Restore>> ContainerHandler::begin_restore(const Manifest& target,
                                                                 const Job& job) {
  return container::begin_restore(TRY(root()), target, job);
}

Result<Manifest> ContainerHandler::merge(const Manifest& ours, Merge& merge, const Job& job) {
  return container::merge_into(ours, merge, job);
}

Result<std::unique_ptr<Restore>> ContainerHandler::begin_merge(Merge& merge, const Job& job) {
  return container::begin_merge(TRY(root()), merge, job);
}

Result<std::optional<Transition>> ContainerHandler::isolate(const Change& change,
                                                            std::string_view /*path*/,
                                                            const Manifest& latest,
                                                            const Job& job) {
  const container::Files inside = TRY(files(job.context));
  const auto locate = [&](std::string_view path, Access access) -> Result<std::string> {
    const container::Place place = TRY(inside.locate(TRY(path_from(path)), {}));
    if (place.entry == "/") return fail(ErrorCode::kInvalidArgument, "the root cannot change");
    return (access == Access::kWrite ? place.target : place.entry).substr(1);
  };
  return tree_transition(follow_change(change, *this, locate), *this, latest, job);
}

Result<Node> ContainerHandler::part_at(const Manifest& manifest, std::string_view path,
                                       ChunkStore& store) {
  const tree::Tree captured = TRY(tree::load_tree(manifest, store));
  const fs::path whole = TRY(path_from(path)).substr(1);
  Node part;
  for (fs::path inner = whole; !inner.empty(); inner = inner.parent_path()) {
    const auto entry = TRY(tree::entry_at(captured, inner.native(), store));
    // A link may lead anywhere.
    if (entry && entry->kind == Kind::kSymlink) return Node{.nodes = {manifest.root}};
    if (entry && inner == whole) tree::add_link(*entry, part);
  }
  return part;
}

Result<void> ContainerHandler::check_covered(std::string_view path, const Scope& scope) {
  const std::string absolute = TRY(path_from(path));
  // No write or delete is allowed there.
  if (absolute == "/" || container::is_the_kernels(absolute)) return {};
  const container::Root top = TRY(root());
  const container::Files inside = TRY(files({}));
  const container::Place place = TRY(inside.locate(absolute, {}));
  // A write follows a link at the end of the path; a removal does not.
  Words endangered = {place.entry};
  if (place.is_file && place.target != place.entry) endangered.push_back(place.target);
  std::erase_if(endangered, container::is_the_kernels);

  container::Survey found;
  if (place.is_other && place.entry == place.target) {
    found = TRY(container::survey(top.container, endangered, {}));
    if (!found.complete || found.sightings.empty())
      return container::not_covered(absolute, "it cannot be looked through");
  } else if (place.exists) {
    for (const std::string& each : endangered) found.sightings.push_back({.path = each});
  }
  const container::Coverage coverage(inside.mounts_at(place), top.volumes, scope);
  for (const std::string& each : endangered) TRY(coverage.check(each, found.sightings));
  return {};
}

}  // namespace agents::handlers
