#include "engines/duckdb/engine.hpp"

#include "base/findings.hpp"
#include "base/os/obstacles.hpp"
#include "base/text.hpp"
#include "engines/database_file.hpp"
#include "engines/duckdb/checkpoint/compare.hpp"
#include "engines/duckdb/checkpoint/equivalence.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"
#include "engines/duckdb/checkpoint/isolation.hpp"
#include "engines/duckdb/checkpoint/past.hpp"
#include "engines/duckdb/checkpoint/repair.hpp"
#include "engines/duckdb/client/library.hpp"
#include "engines/duckdb/client/location.hpp"
#include "engines/duckdb/merge/merge.hpp"
#include "engines/duckdb/restore/restore.hpp"
#include "engines/duckdb/sandbox/clone.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/duckdb/sql/driver.hpp"
#include "types/declaration.hpp"

namespace agents::engines::duckdb {
namespace {

class DuckdbCheckpoints final : public Checkpointable, public Repairable {
 public:
  explicit DuckdbCheckpoints(HandlerConfig config) : config_(std::move(config)) {}

  Result<Manifest> capture(const Manifest* previous, const Job& job) override {
    const LockedFile database = TRY(LockedFile::open(TRY(database_path(config_)), Use::kRead,
                                                     config_.lock_timeout, job.context));
    return capture_database(database, previous, job);
  }

  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override {
    return duckdb::begin_restore(config_, target, job);
  }

  Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job) override {
    return merge_states(ours, merge, config_.scratch, job);
  }

  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override {
    const auto goal_from = [&merge, scratch = config_.scratch, job](const Manifest& ours) {
      return merge_states(ours, merge, scratch, job);
    };
    return duckdb::begin_restore(config_, goal_from, job);
  }

  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override {
    return write_patch(merge, sink, config_.scratch, job);
  }

  std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) override {
    return duckdb::begin_repair(std::move(is_damaged), config_.scratch, job);
  }

  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override {
    if (before.state == after.state) return ResourceChanges{{}, before.condition, after.condition};
    const Snapshot old_state = TRY(load_snapshot(before, job.store));
    const Snapshot new_state = TRY(load_snapshot(after, job.store));
    return compare_snapshots(old_state, new_state, limits, config_.scratch, job);
  }

  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override {
    if (one.state == other.state) return true;
    const Snapshot first = TRY(load_snapshot(one, job.store));
    return have_same_content(first, TRY(load_snapshot(other, job.store)), config_.scratch, job);
  }

 private:
  HandlerConfig config_;
};

class DuckdbFileFormat final : public FileFormat {
 public:
  bool while_unlocked(const std::string& path, const std::function<void()>& look) const override {
    const auto thread_lock = ThreadLock::try_take(path, Use::kRead);
    if (thread_lock) look();
    return thread_lock.has_value();
  }

  bool recognizes(const std::string& path, std::uint64_t size) const override {
    if (size < kHeadersSize || (size - kHeadersSize) % kMinBlockSize != 0) return false;
    const auto file = File::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    return file && is_database(*file);
  }

  bool locks_while_open() const override { return true; }
  std::span<const std::string_view> sidecars() const override { return kLogs; }

  bool is_sidecar(const std::string& path, std::string_view /*ending*/,
                  std::uint64_t /*size*/) const override {
    const auto file = File::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    std::string start(kLogSignature.size(), '\0');
    start.resize(file ? file->read_at(0, start).value_or(0) : 0);
    return kLogSignature.starts_with(start) || start.find_first_not_of('\0') == std::string::npos;
  }

  Result<void> read(const fs::path& path, const ByteSink& sink) const override {
    const LockedFile locked =
        TRY(LockedFile::open(path, Use::kRead, HandlerConfig().lock_timeout, {}));
    if (locked.file() == nullptr) return os_failure(ENOENT, "it has just been removed");
    std::vector<char> block(kMaxBlockSize);
    while (const std::size_t size = TRY(locked.file()->read(block)))
      TRY(sink({block.data(), size}));
    return {};
  }

  Result<void> read_captured(const Manifest& state, const ByteSink& sink,
                             const Job& job) const override {
    const Snapshot snapshot = TRY(load_snapshot(state, job.store));
    TRY(store::stream_blob(snapshot.headers, sink, job));
    return store::stream_blob(snapshot.blocks, sink, job);
  }
};

class DuckdbEngine final : public Engine {
 public:
  DuckdbEngine()
      : Engine(types::declare_database(
            "duckdb", "A DuckDB database",
            {{"path", types::required(types::path_field("The database file, or :memory:"))}})) {}

  const sql::Driver& driver() const override { return duckdb::driver(); }
  const sql::Dialect& dialect() const override { return kDialect; }
  const FileFormat* file_format() const override { return &file_format_; }
  bool sandboxes_by_copying() const override { return true; }

  Result<void> validate(const HandlerConfig& config) const override {
    if (!config.excludes.empty()) {
      return fail(ErrorCode::kUnsupported, "a DuckDB resource takes no --exclude",
                  "its checkpoints hold blocks, which tables share", "leave the flag out");
    }
    HandlerConfig at_once = config;
    at_once.lock_timeout = {};
    const auto opened = driver().connect(at_once, sql::Access::kRead, {});
    if (!opened && opened.error().code != ErrorCode::kBusy) return Failure(opened.error());
    return {};
  }

  Result<Settings> place_clone(const HandlerConfig& config, std::string_view /*id*/,
                               const fs::path& folder) const override {
    return place_copy(config, folder);
  }

  Result<std::optional<Transition>> isolate(const HandlerConfig& config, const Trial& trial,
                                            const Job& job) const override {
    return run_isolated(config, trial, job);
  }

  Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& /*config*/,
                                                           const PastRequest& request,
                                                           const Job& job) const override {
    return connect_to_copy(request, job);
  }

  Result<std::vector<Finding>> diagnose(const HandlerConfig& config, const Scope& /*scope*/,
                                        const Context& /*context*/) const override {
    const fs::path path = TRY(locate(config)).path;
    if (path.empty()) return std::vector<Finding>();  // In memory.
    std::vector<Finding> findings = TRY(diagnose_file(path));
    bool is_sound = true;
    std::ignore = file_format_.while_unlocked(path, [&] {
      is_sound = File::open(path, O_RDONLY | O_NONBLOCK).map(is_database).value_or(false);
    });
    if (!is_sound) {
      return fail(ErrorCode::kDamaged, quote(path.native()) + " is not a DuckDB database", {},
                  "check the path" + next_step(Action::kLog, "if the file was overwritten, see"));
    }
    if (const auto holder = lasting_holder(path, {})) {
      const bool writes = lasting_holder(path, {.exclusive = false}).has_value();
      findings.push_back({path,
                          *holder +
                              (writes ? " has it open for writing, so a checkpoint or"
                                      : " has it open for reading, so") +
                              " a rollback would be refused",
                          "close it there", true});
    }
    if (const auto loaded = c::load(); !loaded) {
      findings.push_back(as_finding(retitled(loaded.error(), "no diff can be shown")));
      findings.back().fatal = false;
    }
    return findings;
  }

  std::unique_ptr<Checkpointable> checkpoints(HandlerConfig config) const override {
    return std::make_unique<DuckdbCheckpoints>(std::move(config));
  }

 private:
  DuckdbFileFormat file_format_;
};

}  // namespace

const Engine& engine() {
  static const DuckdbEngine kEngine;
  return kEngine;
}

}  // namespace agents::engines::duckdb
