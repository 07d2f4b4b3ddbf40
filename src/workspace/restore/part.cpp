#include "workspace/restore/part.hpp"

#include "base/os/paths.hpp"

namespace agents::workspace {
namespace {

void release(RestorePart& part) {
  for (const std::string& line : part.restore->warnings()) {
    part.warnings.push_back(part.name() + ": " + line);
  }
  part.restore.reset();
}

// The highest folder above `path`, up to the root, that holds nothing but the way there.
fs::path emptied_above(fs::path path, const fs::path& root) {
  for (std::size_t allowed = 0; path != root; allowed = 1) {
    const auto names = open_folder(path.parent_path()).and_then(&File::list);
    if (!names || names->size() > allowed) break;
    path = path.parent_path();
  }
  return path;
}

}  // namespace

const Manifest& RestorePart::outcome() const {
  return !merge || keeps_writers_out() || reached.state == goal.state ? reached : goal;
}

Result<void> RestorePart::capture() {
  TRY(context.check());
  context.begin("Saving " + name(), target.size);
  Checkpointable& handler = *resource.as<Checkpointable>();
  restore = TRY(merge ? handler.begin_merge(*merge, job()) : handler.begin_restore(target, job()));
  present = TRY(restore->capture());
  return {};
}

Result<void> RestorePart::check() {
  context.begin("Checking " + name(), 0);
  TRY(restore->check());
  if (!is_blocked()) goal = TRY(restore->goal()).value_or(target);
  return {};
}

Result<void> RestorePart::prepare() {
  context.begin("Preparing " + name(), 0);
  auto prepared = without_exceptions([&] { return restore->prepare(); });
  has_written = restore->has_written();
  return prepared;
}

Result<void> RestorePart::rehearse() {
  context.begin("Trying it on " + name(), 0);
  TRY(restore->rehearse());
  release(*this);
  return {};
}

Result<void> RestorePart::apply() {
  context.begin("Restoring " + name(), 0);
  const bool earlier = std::exchange(has_written, true);  // It stays so if apply() throws.
  const auto applied = restore->apply();
  has_written = earlier || restore->has_written();
  release(*this);
  reached = TRY(applied);
  return {};
}

Result<void> RestorePart::remove_folder_of(const fs::path& gone) {
  if (!merge) {
    reached = TRY(restore_without_journal(resource, target, &reached, job()));
    return {};
  }
  // No file may be merged a second time.
  const fs::path& root = resource.location.path;
  const fs::path emptied = emptied_above(gone, root);
  if (emptied == gone || !merge->selection.empty()) return {};
  Merge rest{.patches = merge->patches, .on_conflict = OnConflict::kSkip};
  if (emptied != root) rest.selection.paths = {emptied.lexically_relative(root)};
  const auto again = TRY(resource.as<Checkpointable>()->begin_merge(rest, job()));
  TRY(again->capture());
  if (!rest.conflicts.blocking) TRY(again->check());
  if (!rest.conflicts.blocking) goal = reached = TRY(again->apply());
  return {};
}

Result<Manifest> restore_without_journal(const BoundResource& resource, const Manifest& target,
                                         const Manifest* expected, const Job& job) {
  const auto restore =
      TRY(TRY(resource.require<Checkpointable>("rollbacks"))->begin_restore(target, job));
  const Manifest present = TRY(restore->capture());
  if (expected != nullptr && expected->state != present.state) return *expected;
  TRY(restore->check());
  TRY(restore->prepare());
  return restore->apply();
}

}  // namespace agents::workspace
