#include "engines/sqlite/restore/restore.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "base/os/obstacles.hpp"
#include "engines/sqlite/client/live_database.hpp"
#include "engines/sqlite/merge/merge.hpp"
#include "engines/sqlite/restore/overwrite.hpp"
#include "engines/sqlite/restore/replace_files.hpp"

namespace agents::engines::sqlite {
namespace {

using Lock = LiveDatabase::Lock;

constexpr const char* kMustBeAlone =
    "the page size has changed, and to change it back no other connection may be open";

class SqliteRestore final : public Restore {
 public:
  // With a merge, the goal is only a guess until capture().
  SqliteRestore(LiveDatabase live, Manifest goal, Snapshot target, Merge* merge, const Job& job)
      : live_(std::move(live)),
        goal_(std::move(goal)),
        target_(std::move(target)),
        merge_(merge),
        job_(job) {}

  Result<Manifest> capture() override {
    TRY(capture_present());
    if (merge_ == nullptr) return found_;
    goal_ = TRY(merge_states(found_, *merge_, job_));
    const Snapshot guess = std::exchange(target_, TRY(load_snapshot(goal_, job_.store)));
    // What was not stored afresh, and is replaced after all, must be readable.
    if (target_.image().chunks != guess.image().chunks &&
        !store::check_blob(present_.image(), target_.image(), job_)) {
      TRY(capture_present());
    }
    return found_;
  }

  Result<std::optional<Manifest>> goal() const override {
    return merge_ == nullptr ? std::nullopt : std::optional(goal_);
  }

  Result<void> check() override {
    if (found_.state == goal_.state) return {};
    TRY(check_writable());
    present_header_ = TRY(header_of(present_.image(), job_.store));
    target_header_ = TRY(header_of(target_.image(), job_.store));
    for (const auto& [ending, blob] : target_.files) {
      TRY(store::check_blob(blob, by_pages() ? present_.image() : store::Blob(), job_));
    }
    return {};
  }

  Result<void> rehearse() override {
    if (found_.state == goal_.state) return {};
    TRY(check_room(live_.path(), found_.size, goal_.size));
    if (!in_place()) return check_replaceable(live_.path(), target_);
    if (!TRY(resizes_pages_of_wal())) return {};
    return retitled(EngineFile::main_of(database()).check_alone(), kMustBeAlone);
  }

  Result<Manifest> apply() override {
    if (found_.state == goal_.state) return found_;
    if (!in_place()) {
      TRY(replace_files(live_.path(), target_, job_, [this] { return give_up_old_files(); }));
      return goal_;
    }
    TRY(database().run("PRAGMA cache_size = -16000"));
    TRY(by_pages() ? commit_changed_pages() : commit_all_pages());
    live_.connection()->fold_wal_on_close(true);
    return verify();
  }

  bool has_written() const override { return written_; }

 private:
  const sqlite_api::Database& database() { return **live_.connection(); }

  // Measured against the target, whatever is about to be replaced gets stored afresh.
  Result<void> capture_present() {
    present_ = TRY(live_.capture(target_, job_));
    found_ = TRY(save_snapshot(present_, job_.store));
    return {};
  }

  bool in_place() {
    return live_.connection() != nullptr && goal_.condition == Condition::kPresent;
  }

  bool by_pages() { return in_place() && target_header_.can_overwrite(present_header_); }

  Result<void> check_writable() {
    if (in_place() && sqlite3_db_readonly(database().handle(), "main") != 0) {
      return os_failure(EACCES, "cannot write '" + live_.path().native() + "'");
    }
    return check_may_create(live_.path());  // A journal goes there too.
  }

  Result<bool> resizes_pages_of_wal() {
    return TRY(database().text("PRAGMA journal_mode")) == "wal" && target_header_.is_valid() &&
           target_header_.page_size() != present_header_.page_size();
  }

  Result<void> commit_changed_pages() {
    TRY(write_changed_pages(database(), present_.image(), target_.image(), job_));
    live_.connection()->ignore_stop_token();
    TRY(database().run("COMMIT"));
    written_ = true;
    return {};
  }

  Result<void> commit_all_pages() {
    const bool resize_wal = TRY(resizes_pages_of_wal());
    auto done = resize_wal ? leave_wal_mode() : Result<void>();
    if (done) done = write_all_pages(database(), target_.image(), job_);
    written_ = done.has_value();
    live_.connection()->ignore_stop_token();
    // An empty file has no journal mode to keep.
    if (resize_wal || (written_ && !present_header_.is_valid() && target_header_.uses_wal())) {
      std::ignore = database().run("ROLLBACK");
      const auto switched = database().run("PRAGMA journal_mode = WAL");
      if (done) return switched;
    }
    return done;
  }

  // The page size cannot change in WAL mode, and the mode cannot change in a transaction.
  Result<void> leave_wal_mode() {
    TRY(database().run("ROLLBACK"));
    TRY(retitled(database().run("PRAGMA journal_mode = DELETE"), kMustBeAlone));
    TRY(live_.lock(Lock::kWrite));
    return check_unchanged(live_);
  }

  Result<void> give_up_old_files() {
    if (UserDatabase* old = live_.connection()) {
      old->fold_wal_on_close(false);  // It must not delete a WAL that is no longer its own.
    } else {
      // No lock guards what is absent or damaged, and an application may have started afresh.
      LiveDatabase now = TRY(LiveDatabase::open(live_.config(), Lock::kRead, job_.context));
      TRY(check_unchanged(now));
    }
    written_ = true;
    return {};
  }

  Result<void> check_unchanged(LiveDatabase& now) {
    const Manifest state = TRY(save_snapshot(TRY(now.capture(present_, job_)), job_.store));
    if (state.state == found_.state) return {};
    return fail(ErrorCode::kBusy, "another program wrote to it just now", {}, "try again");
  }

  // Reads the whole database back through a new connection; this one's cache describes pages that
  // were overwritten. If another writer has built on the commit, nothing is left to compare.
  Result<Manifest> verify() {
    const Context unstoppable;
    const unsigned version = data_version(database());
    auto reader = LiveDatabase::open(live_.config(), Lock::kRead, unstoppable);
    const bool busy = !reader && reader.error().code == ErrorCode::kBusy;
    if (busy || !database().run("PRAGMA data_version") || data_version(database()) != version) {
      return goal_;
    }
    const Job job{job_.store, job_.scope, unstoppable};
    const Snapshot read_back = TRY(TRY(std::move(reader)).capture(target_, job));
    Manifest reached = TRY(save_snapshot(read_back, job_.store));
    // The backup API writes an empty database as one page.
    if (reached.state == goal_.state || goal_.size == 0) return reached;
    return fail(ErrorCode::kDamaged, "the database does not read back as it was written");
  }

  LiveDatabase live_;
  Manifest goal_;
  Snapshot target_;
  Merge* merge_;
  Job job_;
  Snapshot present_;
  Manifest found_;
  Header present_header_;
  Header target_header_;
  bool written_ = false;
};

}  // namespace

Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, const Manifest& target,
                                               const Job& job) {
  Snapshot snapshot = TRY(load_snapshot(target, job.store));
  LiveDatabase live = TRY(LiveDatabase::open(config, Lock::kWrite, job.context));
  return std::make_unique<SqliteRestore>(std::move(live), target, std::move(snapshot), nullptr,
                                         job);
}

Result<std::unique_ptr<Restore>> begin_merge(const HandlerConfig& config, Merge& merge,
                                             const Job& job) {
  const Manifest& guess = merge.patches.back().theirs;
  Snapshot snapshot = TRY(load_snapshot(guess, job.store));
  LiveDatabase live = TRY(LiveDatabase::open(config, Lock::kWrite, job.context));
  return std::make_unique<SqliteRestore>(std::move(live), guess, std::move(snapshot), &merge, job);
}

}  // namespace agents::engines::sqlite
