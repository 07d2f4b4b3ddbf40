#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engines/postgres/merge/locked_merge.hpp"
#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// Takes a database to a target in one transaction, short of the commit. It starts over where it
// meets another's lock, and rebuilds more where an attempt fails or would be inexact.
class Staging {
 public:
  // The link must outlive it. `root` is that of the target's manifest. With `fills_clone`, the
  // database is a new clone.
  Staging(Link& link, rows::Snapshot target, const Digest& root, RebuildScope rebuild_scope,
          bool fills_clone, const Job& job)
      : link_(link),
        target_(std::move(target)),
        root_(root),
        rebuild_scope_(rebuild_scope),
        fills_clone_(fills_clone),
        job_(job),
        locks_(link, job.context) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() = default;

  // Before run(): the target is to be the merge into the present, and the one given only saves
  // work. The merge must outlive it.
  void aim_at(Merge& merge) { merger_.emplace(link_, merge, job_); }
  // After run(), in a merge.
  [[nodiscard]] const Manifest& merged() const { return merger_->goal(); }

  // Fails only if the present cannot be captured. How the rest went is the outcome().
  Result<void> run();
  [[nodiscard]] const Result<void>& outcome() const { return outcome_; }

  // A restore that adds more objects than one transaction can lock is left until this, which
  // commits all but the last of them.
  Result<void> run_instalments();
  [[nodiscard]] bool has_committed() const { return has_committed_; }

  [[nodiscard]] const rows::Snapshot& target() const { return target_; }
  [[nodiscard]] const Capture& present() const { return present_; }
  [[nodiscard]] const Staged& staged() const { return staged_; }

 private:
  Result<void> look_ahead();
  Result<bool> stage_present();
  Result<void> choose_entries(const Capture& present);
  Stage stage_with(LockBudget& budget, Lessons& lessons);
  Result<void> stage(Lessons& lessons);
  Result<Staged> stage_gently(const Stage& stage);
  Result<void> add_warnings();

  Link& link_;
  rows::Snapshot target_;
  Digest root_;
  RebuildScope rebuild_scope_;
  bool fills_clone_;
  Job job_;
  WriteLocks locks_;
  std::optional<LockedMerge> merger_;
  rows::Snapshot start_;  // In a merge, the target that it was given.
  rows::Snapshot ahead_;  // What look_ahead() has read.
  KnownRows known_;
  Capture present_;
  WantedEntries wanted_;
  std::vector<std::string> omitted_;  // What is not restored, as the user has allowed.
  std::set<std::string> closed_;      // The target's schemas that are out of reach now.
  Result<void> outcome_;
  Staged staged_;
  bool needs_instalments_ = false;
  bool has_committed_ = false;
};

}  // namespace agents::engines::postgres
