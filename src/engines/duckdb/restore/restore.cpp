#include "engines/duckdb/restore/restore.hpp"

#include <unistd.h>

#include "base/os/obstacles.hpp"
#include "base/os/paths.hpp"
#include "engines/duckdb/client/location.hpp"
#include "engines/duckdb/restore/overwrite.hpp"

namespace agents::engines::duckdb {
namespace {

class DuckdbRestore final : public Restore {
 public:
  DuckdbRestore(LockedFile database, Manifest goal, Snapshot target, const Job& job)
      : database_(std::move(database)),
        goal_(std::move(goal)),
        target_(std::move(target)),
        job_(job) {}
  DuckdbRestore(LockedFile database, GoalFrom goal_from, const Job& job)
      : database_(std::move(database)), goal_from_(std::move(goal_from)), job_(job) {}

  Result<Manifest> capture() override {
    if (goal_from_) {
      present_ = TRY(capture_snapshot(database_, earlier_snapshot(job_.latest, job_.store), job_));
      goal_ = TRY(goal_from_(TRY(save_snapshot(present_, job_.store))));
      target_ = TRY(load_snapshot(goal_, job_.store));
    }
    // Measured against the target, whatever is about to be replaced gets stored afresh.
    present_ = TRY(capture_snapshot(database_, target_, job_));
    found_ = TRY(save_snapshot(present_, job_.store));
    return found_;
  }

  Result<void> check() override {
    if (found_.state == goal_.state) return {};
    if (database_.file() != nullptr && ::access(database_.path().c_str(), W_OK) != 0) {
      return cannot("write", database_.path().native());
    }
    // The file is unusable while it is written, so what can be foreseen must not stop that midway.
    TRY(check_may_create(database_.path()));
    TRY(check_room(database_.path(), found_.size, goal_.size));
    for (const auto& [ending, log] : target_.logs) TRY(store::check_blob(log, {}, job_));
    TRY(store::check_blob(target_.headers, {}, job_));
    const bool in_place = is_in_place(present_, target_);
    return store::check_blob(target_.blocks, in_place ? present_.blocks : store::Blob(), job_);
  }

  Result<std::optional<Manifest>> goal() const override {
    return goal_from_ ? std::optional(goal_) : std::nullopt;
  }

  Result<Manifest> apply() override {
    if (found_.state == goal_.state) return found_;
    TRY(job_.context.check());
    // No lock guards what is absent, and an application may have started afresh.
    if (database_.file() == nullptr && TRY(examine(database_.path()))) {
      return fail(ErrorCode::kBusy, "another program has just created it", {}, "try again");
    }
    const Context unstoppable;
    const Job job{job_.store, job_.scope, unstoppable};
    written_ = true;
    TRY(overwrite(database_, present_, target_, job));
    Manifest reached =
        TRY(save_snapshot(TRY(capture_snapshot(database_, target_, job)), job.store));
    if (reached.state == goal_.state) return reached;
    return fail(ErrorCode::kDamaged, "the database does not read back as it was written");
  }

  bool has_written() const override { return written_; }

 private:
  LockedFile database_;
  GoalFrom goal_from_;
  Manifest goal_;
  Snapshot target_;
  Job job_;
  Snapshot present_;
  Manifest found_;
  bool written_ = false;
};

Result<LockedFile> lock_for_restore(const HandlerConfig& config, const Context& context) {
  const fs::path path = TRY(database_path(config));
  // A file that may not be written is no obstacle as long as it is unchanged.
  const Use use = ::access(path.c_str(), W_OK) != 0 && errno != ENOENT ? Use::kRead : Use::kWrite;
  return LockedFile::open(path, use, config.lock_timeout, context);
}

}  // namespace

Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, const Manifest& target,
                                               const Job& job) {
  Snapshot snapshot = TRY(load_snapshot(target, job.store));
  LockedFile database = TRY(lock_for_restore(config, job.context));
  return std::make_unique<DuckdbRestore>(std::move(database), target, std::move(snapshot), job);
}

Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, GoalFrom goal_from,
                                               const Job& job) {
  LockedFile database = TRY(lock_for_restore(config, job.context));
  return std::make_unique<DuckdbRestore>(std::move(database), std::move(goal_from), job);
}

}  // namespace agents::engines::duckdb
