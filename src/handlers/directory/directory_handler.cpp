#include "handlers/directory/directory_handler.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/directory/dry_run.hpp"
#include "handlers/directory/file_operations.hpp"
#include "handlers/isolation.hpp"
#include "handlers/live_diff.hpp"
#include "handlers/tree_view.hpp"
#include "tree/compare/compare.hpp"
#include "tree/compare/equivalence.hpp"
#include "tree/databases.hpp"
#include "tree/diagnosis.hpp"
#include "tree/merge/merge.hpp"
#include "tree/merge/sql.hpp"
#include "tree/repair.hpp"
#include "tree/restore/restore.hpp"
#include "tree/restore/seed.hpp"

namespace agents::handlers {

Result<fs::path> DirectoryHandler::root() const {
  const auto setting = config_.settings.find("path");
  if (setting == config_.settings.end() || setting->second.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the resource names no path", {},
                on_command_line("give it one with --path"));
  }
  fs::path path = TRY(resolve_links(TRY(absolute_path(setting->second))));
  if (path.has_filename()) return path;
  return fail(ErrorCode::kInvalidArgument, "the whole file system cannot be a resource", {},
              "choose a folder below /");
}

Result<ConfinedPath> DirectoryHandler::resolve(std::string_view path, Use use) const {
  const fs::path top = TRY(root());
  if (shape_ == Shape::kFolder) return ConfinedPath::resolve(top, path, use, config_.guarded);
  if (path.empty() || path == "." || path == top.filename().native() ||
      path == fs::path(config_.settings.at("path")).filename().native()) {
    return ConfinedPath::resolve(top, "", use, config_.guarded);
  }
  return fail(ErrorCode::kInvalidArgument, quote(path) + " is not part of this resource", {},
              "it is the one file " + quote(top.filename().native()));
}

Result<Location> DirectoryHandler::location() const {
  const fs::path path = TRY(root());
  return Location{.text = path, .path = path};
}

Result<void> DirectoryHandler::validate() {
  if (shape_ == Shape::kOneFile && !config_.excludes.empty()) {
    return fail(ErrorCode::kUnsupported, "a file resource takes no --exclude", {},
                "leave the flag out");
  }
  const fs::path path = TRY(root());
  const std::optional<Stat> status = TRY(examine(path));
  if (!status) {
    return fail(ErrorCode::kNotFound, quote(path.native()) + " does not exist", {},
                "check the path" + next_step(Action::kLog, "if it was deleted, see"));
  }
  if (shape_ == Shape::kFolder ? S_ISDIR(status->st_mode) : S_ISREG(status->st_mode)) return {};
  return fail(ErrorCode::kInvalidArgument,
              quote(path.native()) +
                  (shape_ == Shape::kFolder ? " is not a folder" : " is not a regular file"),
              {}, "the type 'file' is for one file, and 'directory' for a folder");
}

Result<std::string> DirectoryHandler::test(const Context& context) {
  TRY(validate());
  if (shape_ == Shape::kFolder) {
    return "a folder with " + count_of(TRY(list_children("", context)).size(), "item");
  }
  const fs::path path = TRY(root());
  if (::access(path.c_str(), R_OK) != 0) return cannot("read", path.native());
  return "a file of " + human_size(fs::file_size(path));
}

Result<Content> DirectoryHandler::read(std::string_view path, const Context& context) {
  return read_whole(*this, path, context);
}

Result<void> DirectoryHandler::read_to(std::string_view path, const ByteSink& sink,
                                       const Context& context) {
  const ConfinedPath target = TRY(resolve(path, Use::kRead));
  const bool is_hidden =
      shape_ == Shape::kFolder
          ? hidden_.hides((target.root() / path).lexically_relative(target.root()).native()) ||
                hidden_.hides_file(target.root(), target.relative())
          : hidden_.hides(target.name());
  if (is_hidden) return tree::refuse_hidden(path.empty() ? target.name() : path);
  return read_bytes(target, sink, context);
}

Result<std::vector<std::string>> DirectoryHandler::list_children(std::string_view path,
                                                                 const Context& /*context*/) {
  const ConfinedPath target = TRY(resolve(path, Use::kRead));
  const File parent = TRY(target.open_parent());
  const std::optional<Stat> status = TRY(examine(parent, target.name()));
  if (status && !S_ISDIR(status->st_mode)) return std::vector{target.name()};
  return TRY(parent.open_child(target.name(), O_RDONLY | O_DIRECTORY)).list();
}

Result<std::vector<Child>> DirectoryHandler::list_details(std::string_view path,
                                                          const Context& context) {
  std::vector<Child> children = TRY(ResourceHandler::list_details(path, context));
  const ConfinedPath target = TRY(resolve(path, Use::kRead));
  File folder = TRY(target.open_parent());
  if (auto inner = folder.open_child(target.name(), O_RDONLY | O_DIRECTORY)) {
    folder = std::move(*inner);
  }
  for (Child& child : children) {
    const std::optional<Stat> status = examine(folder, child.name).value_or(std::nullopt);
    child.is_folder = status && S_ISDIR(status->st_mode);
    if (status && S_ISREG(status->st_mode))
      child.size = static_cast<std::uint64_t>(status->st_size);
  }
  return children;
}

Result<DiffResult> DirectoryHandler::diff(std::string_view other_location,
                                          const DiffOptions& options, const Context& context) {
  DirectoryHandler other(shape_, config_);
  other.config_.settings["path"] = other_location;
  Scope scope{.excludes = {config_.excludes}};
  const fs::path ours = TRY(root());
  const fs::path theirs = TRY(other.root());
  for (const fs::path& top : {ours, theirs}) {
    TRY(ConfinedPath::resolve(top, "", Use::kRead, config_.guarded));
    for (const GuardedPath& guard : config_.guarded) {
      if (!guard.readable && is_within(guard.path, top)) {
        scope.left_out.push_back(guard.path.lexically_relative(top));
      }
    }
  }
  return diff_live(*this, other, scope, config_, options.limits, context);
}

Result<WriteResult> DirectoryHandler::write_from(std::string_view path, const ByteSource& source,
                                                 const Context& context) {
  return write_bytes(TRY(to_write(path)), source, config_, context);
}

Result<DeleteResult> DirectoryHandler::remove(std::string_view path, const Context& context) {
  const ConfinedPath target = TRY(to_remove(path));
  TRY(context.check());
  return remove_path(target);
}

Result<ConfinedPath> DirectoryHandler::to_write(std::string_view path) const {
  ConfinedPath target = TRY(resolve(path, Use::kWrite));
  if (shape_ == Shape::kFolder && (target.relative().empty() || path.ends_with('/'))) {
    return fail(ErrorCode::kInvalidArgument, "no file was named", {},
                "give the path of the file to write");
  }
  return target;
}

Result<ConfinedPath> DirectoryHandler::to_remove(std::string_view path) const {
  ConfinedPath target = TRY(resolve(path, Use::kRemove));
  if (path.empty() || (shape_ == Shape::kFolder && target.relative().empty())) {
    return fail(ErrorCode::kInvalidArgument, "nothing inside the resource was named", {},
                "give the path to delete" + see(Action::kList));
  }
  return target;
}

Result<Settings> DirectoryHandler::place_clone(std::string_view /*id*/, const fs::path& folder) {
  const fs::path clone = folder / TRY(root()).filename();
  return Settings{{"path", clone}};
}

Result<void> DirectoryHandler::seed_clone(ResourceHandler& clone, const Manifest& state,
                                          const Job& job) {
  const tree::Tree captured = TRY(tree::load_tree(state, job.store));
  const fs::path from = TRY(root());
  return tree::seed_with_reflinks(captured, from, TRY(clone.location()).path, job);
}

Result<std::optional<ResourceChanges>> DirectoryHandler::rehearse(const Change& change,
                                                                  const Manifest* previous,
                                                                  const DiffLimits& limits,
                                                                  const Job& job) {
  const Manifest before = TRY(capture(previous, job));
  const Manifest after = TRY(change_captured(*this, config_, before, change, job));
  return TRY(compare(before, after, limits, job));
}

Result<std::vector<Finding>> DirectoryHandler::diagnose(const Scope& scope,
                                                        const Context& context) {
  TRY(validate());
  return tree::diagnose_tree({TRY(root()), config_}, scope, context);
}

Result<Manifest> DirectoryHandler::capture(const Manifest* previous, const Job& job) {
  // An earlier state only saves work, so one that cannot be read is no obstacle.
  const tree::Tree earlier = previous == nullptr
                                 ? tree::Tree()
                                 : tree::load_tree(*previous, job.store).value_or(tree::Tree());
  return tree::capture_tree({TRY(root()), config_}, earlier, job);
}

Result<ResourceChanges> DirectoryHandler::compare(const Manifest& before, const Manifest& after,
                                                  const DiffLimits& limits, const Job& job) {
  return tree::compare_trees(before, after, limits, job);
}

Result<std::unique_ptr<ResourceHandler>> DirectoryHandler::view(const Manifest& state,
                                                                const SpareCloneSource& /*spare*/,
                                                                const Job& job) {
  return view_tree({.root = TRY(root()), .guarded = config_.guarded, .hidden = config_.hidden},
                   state, job);
}

std::unique_ptr<Repair> DirectoryHandler::begin_repair(DamageTest is_damaged, const Job& job) {
  return tree::begin_repair(config_, std::move(is_damaged), job);
}

Result<bool> DirectoryHandler::equivalent(const Manifest& one, const Manifest& other,
                                          const Job& job) {
  return tree::equivalent(one, other, job);
}

Result<std::unique_ptr<Restore>> DirectoryHandler::begin_restore(const Manifest& target,
                                                                 const Job& job) {
  return tree::begin_restore({TRY(root()), config_}, target, job);
}

Result<Manifest> DirectoryHandler::merge(const Manifest& ours, Merge& merge, const Job& job) {
  return tree::merge_trees(ours, merge, {TRY(root()), config_, alias_}, job);
}

Result<std::unique_ptr<Restore>> DirectoryHandler::begin_merge(Merge& merge, const Job& job) {
  return tree::begin_merge({TRY(root()), config_, alias_}, merge, job);
}

Result<void> DirectoryHandler::write_sql(Merge& merge, const ByteSink& sink, const Job& job) {
  // Between two stored states the handler has no settings.
  return tree::write_sql(merge, sink, {root().value_or("/"), config_, alias_}, job);
}

Result<std::optional<Transition>> DirectoryHandler::isolate(const Change& change,
                                                            std::string_view /*path*/,
                                                            const Manifest& latest,
                                                            const Job& job) {
  const auto locate = [this](std::string_view path, Access access) {
    return (access == Access::kWrite ? to_write(path) : to_remove(path))
        .map(&ConfinedPath::relative);
  };
  return tree_transition(follow_change(change, *this, locate), *this, latest, job);
}

Result<Node> DirectoryHandler::part_at(const Manifest& manifest, std::string_view path,
                                       ChunkStore& store) {
  const tree::Tree captured = TRY(tree::load_tree(manifest, store));
  Node part;
  for (const ConfinedPath& each : TRY(endangered_by(path))) {
    if (const auto entry = TRY(tree::entry_at(captured, each.relative(), store))) {
      if (const auto held = manifest.not_covered.empty()
                                ? std::nullopt
                                : TRY(tree::find_in_use(*entry, each.relative(), store))) {
        return fail(ErrorCode::kBusy, quote(*held) + " is " + std::string(tree::kInUse),
                    "changing it could not be undone", "close it there, then try again");
      }
      tree::add_link(*entry, part);
    }
  }
  return part;
}

Result<void> DirectoryHandler::check_covered(std::string_view path, const Scope& scope) {
  for (const ConfinedPath& each : TRY(endangered_by(path))) TRY(check_captured(each, scope));
  return {};
}

// A write follows a link at the end of the path; a removal does not.
Result<std::vector<ConfinedPath>> DirectoryHandler::endangered_by(std::string_view path) const {
  std::vector<ConfinedPath> paths = {TRY(resolve(path, Use::kRemove))};
  const auto followed = resolve(path, Use::kWrite);
  if (followed && followed->absolute() != paths[0].absolute() &&
      fs::is_regular_file(followed->absolute())) {
    paths.push_back(*followed);
  }
  return paths;
}

}  // namespace agents::handlers
