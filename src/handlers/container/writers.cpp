#include "handlers/container/writers.hpp"

#include <algorithm>
#include <vector>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/text.hpp"
#include "handlers/container/restore/steps.hpp"
#include "store/blob.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/content.hpp"
#include "tree/restore/amendments.hpp"
#include "tree/restore/shortfalls.hpp"

namespace agents::handlers::container {
namespace {

using tree::Difference;
using tree::Entry;

bool is_plain_file(const Entry* entry) {
  return entry != nullptr && entry->kind == Entry::Kind::kFile;
}

Result<bool> has_only_grown(const Difference& change, ChunkStore& store) {
  if (!is_plain_file(change.before.get()) || !is_plain_file(change.after.get()) ||
      !change.same_metadata() || change.after->size <= change.before->size) {
    return false;
  }
  const store::Blob shorter = TRY(tree::blob_of(*change.before, store));
  return store::begins_with(TRY(tree::blob_of(*change.after, store)), shorter, {store, {}, {}});
}

class Allowance {
 public:
  Allowance(const Difference& plan, ChunkStore& store) : store_(store) {
    for (const Difference* step : tree::flatten(plan)) planned_[step->path] = step;
  }

  Result<void> allow(const Difference& change) {
    if (change.only_leads_on()) {
      for (const Difference& child : change.children) TRY(descend([&] { return allow(child); }));
      return {};
    }
    const auto found = planned_.find(change.path);
    const Difference* step = found == planned_.end() ? nullptr : found->second;
    if (step == nullptr || (!step->after && is_plain_file(step->before.get()))) {
      if (!TRY(spare(change.path, change.after.get()))) return changed_meanwhile(path_of(change));
      if (step == nullptr) notes_.add(path_of(change), tree::kWrittenMeanwhile);
      if (step != nullptr && change.after) note_not_removed(*step);
      return {};
    }
    if (!TRY(has_only_grown(change, store_))) return changed_meanwhile(path_of(change));
    growth_[path_of(change)] = change.before->size;
    return {};
  }

  Result<void> spare_open_files(const FileUse& use) {
    for (const auto& [path, step] : planned_) {
      if (step->after || !is_plain_file(step->before.get()) ||
          !use.is_open_for_writing(path_of(*step)))
        continue;
      if (TRY(spare(step->path, step->before.get()))) note_not_removed(*step);
    }
    return {};
  }

  Result<Growth> finish(const tree::Tree& now, tree::Goal& goal) {
    for (std::string& line : notes_.describe()) amendments_.warn(std::move(line));
    TRY(amendments_.apply(goal.tree, goal.warnings, now, store_));
    return std::move(growth_);
  }

 private:
  // With the folders above it. False if a file is to take the place of one of those.
  Result<bool> spare(const std::string& path, const Entry* entry) {
    std::vector<const Difference*> doomed;
    for (fs::path above = fs::path(path).parent_path(); !above.empty();
         above = above.parent_path()) {
      const auto found = planned_.find(above.native());
      if (found == planned_.end() || tree::is_folder(found->second->after.get())) continue;
      if (found->second->after) return false;
      doomed.push_back(found->second);
    }
    for (const Difference* step : doomed) {
      if (entry == nullptr) break;
      Entry folder = *step->before;
      TRY(tree::save_listing({}, folder, store_));
      amendments_.set(step->path, std::move(folder));
    }
    amendments_.keep(path, entry);
    return true;
  }

  void note_not_removed(const Difference& step) {
    notes_.add(
        path_of(step),
        "not removed, as another program is writing there; stop it, and repeat the rollback");
  }

  ChunkStore& store_;
  std::map<std::string_view, const Difference*> planned_;
  tree::Amendments amendments_;
  tree::Omissions notes_;
  Growth growth_;
};

}  // namespace

Result<Growth> allow_for_writers(const tree::Tree& saved, const tree::Tree& now,
                                 const Difference& plan, const FileUse& use, tree::Goal& goal,
                                 const Job& job) {
  Allowance allowance(plan, job.store);
  TRY(allowance.spare_open_files(use));
  if (const auto changes = TRY(tree::find_difference(saved, now, job)))
    TRY(allowance.allow(*changes));
  return allowance.finish(now, goal);
}

Failure changed_meanwhile(const std::string& path) {
  return fail(ErrorCode::kConflict, quote(path) + " has just been changed", {},
              "stop the program that writes it, or exclude it; then try again");
}

}  // namespace agents::handlers::container
