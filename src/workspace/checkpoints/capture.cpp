#include "workspace/checkpoints/capture.hpp"

#include <algorithm>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "store/reachability.hpp"
#include "workspace/remotes/settings.hpp"

namespace agents::workspace {
namespace {

// Hooks take a checkpoint before every command, so this must stay a matter of milliseconds.
constexpr std::uint64_t kSampleBytes = std::uint64_t{64} << 20U;

template <class T>
void sort_uniquely(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

void leave_out(const fs::path& path, const fs::path& root, Scope& scope) {
  if (!root.empty() && path != root && is_within(path, root)) {
    scope.left_out.push_back(path.lexically_relative(root));
  }
}

Result<catalog::Member> capture_member(UnitOfWork& unit, const BoundResource& resource,
                                       const Scope& scope, const CheckpointOptions& options,
                                       const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  const std::string headline = "cannot checkpoint " + quote(resource.record.name);
  const Job job{store, scope, context};
  auto captured = capture_state(unit, resource, job, options.rehash);
  // The earlier state only saves work, so damage in it is a reason to do without.
  if (!options.rehash && (captured ? TRY(leans_on_damage(store, *captured, context))
                                   : captured.error().code == ErrorCode::kDamaged)) {
    captured = capture_state(unit, resource, job, true);
  }
  Manifest manifest = TRY(retitled(std::move(captured), headline));
  // As the base of later diffs, such a checkpoint would hide the loss.
  if (!options.automatic && manifest.condition != Condition::kPresent) {
    const bool absent = manifest.condition == Condition::kAbsent;
    return fail(
        absent ? ErrorCode::kNotFound : ErrorCode::kDamaged, headline,
        quote(resource.location.text) +
            (absent ? " does not exist" : " is damaged, or not a database"),
        next_step(Action::kLog, "find a checkpoint to roll back to with", resource.record.name) +
            on_command_line("or record it as it is with --auto"));
  }
  return member_of(resource, scope, std::move(manifest));
}

}  // namespace

Scope scope_within(UnitOfWork& unit, const BoundResource& resource,
                   std::span<const BoundResource> set) {
  Scope scope = guarded_below(unit, resource.location.path);
  const fs::path in_bucket = place_in_bucket(resource.location.address);
  for (const fs::path& remote : unit.remote_places()) leave_out(remote, in_bucket, scope);
  if (!resource.record.excludes.empty()) scope.excludes.push_back(resource.record.excludes);
  for (const BoundResource& other : set)
    leave_out(other.location.path, resource.location.path, scope);
  sort_uniquely(scope.left_out);
  return scope;
}

Scope guarded_below(UnitOfWork& unit, const fs::path& root) {
  Scope scope;
  for (const GuardedPath& guard : unit.guarded_paths()) leave_out(guard.path, root, scope);
  return scope;
}

std::string reason_to_spare(const UnitOfWork& unit, const fs::path& place) {
  const auto is_it = [&](const fs::path& remote) {
    const std::string& text = remote.native();
    return remote.is_absolute() ? remote == place
                                : place.native().ends_with(text.substr(text.find('/')));
  };
  if (std::ranges::any_of(unit.remote_places(), is_it)) return "it is a remote";
  return std::ranges::count(unit.secret_files(), place) > 0 ? "it holds a secret"
                                                            : "a resource of its own";
}

std::vector<std::string> describe_spared(const UnitOfWork& unit, const catalog::Member& member,
                                         const Scope& scope,
                                         const std::vector<catalog::Member>& handled) {
  std::vector<std::string> lines;
  for (const std::string& path : scope.left_out) {
    const fs::path absolute = fs::path(member.location) / path;
    if (absolute == unit.home().root() ||
        std::ranges::count(handled, absolute.native(), &catalog::Member::location) > 0) {
      continue;
    }
    lines.push_back(member.name + ": " + quote(path) + " is left out, as " +
                    reason_to_spare(unit, absolute));
  }
  for (const auto& patterns : scope.excludes) {
    if (std::ranges::count(member.scope.excludes, patterns) > 0) continue;
    lines.push_back(member.name + ": what is excluded now is left out: " + join(patterns, ", "));
  }
  return lines;
}

Scope merged(Scope scope, const Scope& other) {
  scope.excludes.insert(scope.excludes.end(), other.excludes.begin(), other.excludes.end());
  scope.left_out.insert(scope.left_out.end(), other.left_out.begin(), other.left_out.end());
  scope.keep_git = scope.keep_git || other.keep_git;
  scope.exact_git = scope.exact_git || other.exact_git;
  scope.skip_damaged = scope.skip_damaged || other.skip_damaged;
  scope.skip_unrestorable = scope.skip_unrestorable || other.skip_unrestorable;
  sort_uniquely(scope.excludes);
  sort_uniquely(scope.left_out);
  return scope;
}

catalog::Member member_of(const BoundResource& resource, Scope scope, Manifest manifest) {
  return {.resource_id = resource.record.id,
          .name = resource.record.name,
          .type = resource.record.type,
          .handler = resource.handler_type,
          .location = resource.location.text,
          .scope = std::move(scope),
          .manifest = std::move(manifest)};
}

Result<Manifest> capture_state(UnitOfWork& unit, const BoundResource& resource, const Job& job,
                               bool rehash) {
  auto* checkpoints = TRY(resource.require<Checkpointable>("checkpoints"));
  const std::optional<Manifest> baseline = TRY(unit.catalog().baseline(resource.record.id));
  job.context.begin("Reading " + resource.record.name, baseline ? baseline->size : 0);
  TRY(job.context.check());
  const Manifest* previous = baseline && !rehash ? &*baseline : nullptr;
  store::Store& store = *TRY(unit.store(job.context));
  std::optional<store::Holders> holders = store::Holders();
  if (previous != nullptr) holders = TRY(store.rely_on(previous->root, job.context));
  Manifest state = TRY(checkpoints->capture(previous, job));
  if (holders && &job.store == &store && (previous == nullptr || previous->root != state.root)) {
    store.note_capture(state.root, std::move(*holders));
  }
  return state;
}

Result<catalog::Checkpoint> capture_set(UnitOfWork& unit, std::span<const BoundResource> set,
                                        const CheckpointOptions& options, const Context& context,
                                        const std::function<bool(const Error&)>& may_skip) {
  TRY(unit.home().require_writable());
  store::Store& store = *TRY(unit.store(context));
  TRY(store.sample(options.automatic ? kSampleBytes : 0, context));
  if (options.rehash) store.distrust_stored_copies();
  catalog::Checkpoint checkpoint{.automatic = options.automatic, .message = options.message};
  for (const BoundResource& resource : set) {
    auto member =
        capture_member(unit, resource, scope_within(unit, resource, set), options, context);
    if (!member && may_skip && may_skip(member.error())) continue;
    checkpoint.members.push_back(TRY(std::move(member)));
  }
  TRY(store.commit());
  checkpoint.stored_bytes = store.bytes_added();
  return checkpoint;
}

Result<bool> leans_on_damage(store::Store& store, const Manifest& state, const Context& context) {
  if (!store.any_lost()) return false;
  store::Reachability links(store, store::Reachability::Depth::kLinks, context);
  if (TRY(links.visit(state.root))) return true;
  return std::ranges::any_of(links.reached(), [&](const Digest& id) { return store.is_lost(id); });
}

Result<bool> read_back(store::Store& store, std::span<const catalog::Member> members,
                       const Context& context) {
  store::Reachability links(store, store::Reachability::Depth::kLinks, context);
  for (const catalog::Member& member : members) TRY(links.visit(member.manifest.root));
  TRY(store.inspect(links.reached(), context));
  return std::ranges::none_of(links.reached(), [&](const Digest& id) { return store.is_lost(id); });
}

}  // namespace agents::workspace
