#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "tree/capture/capture.hpp"
#include "tree/choice.hpp"

namespace agents::tree {

// The goal of a restore that merges into what its own capture finds. Each database is merged by its
// engine, under its write lock, as the capture comes upon it.
class LiveMerge {
 public:
  struct Locked {
    std::unique_ptr<Restore> restore;  // It is checked already, and must not outlive the merge.
    Manifest present;
  };

  // `merge` must outlive it.
  static Result<std::unique_ptr<LiveMerge>> begin(const Root& root, Merge& merge, const Job& job);
  LiveMerge(Root root, Merge& merge, const Job& job);

  // What the capture is to measure the paths against that the merge may replace.
  [[nodiscard]] Tree likely_goal() const;
  [[nodiscard]] bool may_replace(const std::string& path, bool is_database) const;

  // Nothing if a patch does more than change this database. Safe to call from several threads.
  Result<std::optional<Locked>> lock_database(const std::string& path, const Manifest& found);
  [[nodiscard]] bool has_locked(const std::string& path) const { return databases_.contains(path); }

  Result<Tree> goal_for(const Manifest& present);
  // Collects the conflicts that the databases' restores have found since.
  void gather_conflicts();

 private:
  struct States {
    std::optional<Tree> base;
    Tree theirs;
  };
  struct Database {
    std::unique_ptr<Checkpointable> engine;
    Merge tables;
    std::optional<Manifest> goal;
  };

  [[nodiscard]] std::string name_of(const std::string& path) const;
  Result<std::vector<Patch>> patches_of(const std::string& path, std::string_view engine) const;

  Root root_;
  Merge& merge_;
  Job job_;
  Choice choice_;
  std::vector<States> states_;
  std::set<std::string> changed_;  // By the patches that have a base.
  bool may_change_any_ = false;    // One has none.
  std::mutex mutex_;               // Guards `databases_` during the capture.
  std::map<std::string, std::unique_ptr<Database>> databases_;
};

}  // namespace agents::tree
