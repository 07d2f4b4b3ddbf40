#include "engines/sqlite/engine.hpp"

#include <sqlite3.h>

#include "base/errors.hpp"
#include "base/os/obstacles.hpp"
#include "engines/database_file.hpp"
#include "engines/past.hpp"
#include "engines/sqlite/checkpoint/capture.hpp"
#include "engines/sqlite/checkpoint/compare.hpp"
#include "engines/sqlite/checkpoint/equivalence.hpp"
#include "engines/sqlite/checkpoint/file_format.hpp"
#include "engines/sqlite/checkpoint/isolation.hpp"
#include "engines/sqlite/checkpoint/past.hpp"
#include "engines/sqlite/checkpoint/repair.hpp"
#include "engines/sqlite/client/user_database.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/merge/merge.hpp"
#include "engines/sqlite/merge/script.hpp"
#include "engines/sqlite/restore/restore.hpp"
#include "engines/sqlite/sandbox/clone.hpp"
#include "engines/sqlite/sql/driver.hpp"
#include "types/declaration.hpp"

namespace agents::engines::sqlite {
namespace {

class SqliteCheckpoints final : public Checkpointable, public Repairable {
 public:
  explicit SqliteCheckpoints(HandlerConfig config) : config_(std::move(config)) {}

  Result<Manifest> capture(const Manifest* previous, const Job& job) override {
    return capture_database(config_, previous, job);
  }

  std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) override {
    return sqlite::begin_repair(std::move(is_damaged), job);
  }

  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override {
    if (before.state == after.state) {
      return ResourceChanges{.before = before.condition, .after = after.condition};
    }
    const Snapshot old_state = TRY(load_snapshot(before, job.store));
    return compare_snapshots(old_state, TRY(load_snapshot(after, job.store)), limits, job);
  }

  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override {
    if (one.state == other.state) return true;
    const Snapshot first = TRY(load_snapshot(one, job.store));
    return have_same_content(first, TRY(load_snapshot(other, job.store)), job);
  }

  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override {
    return sqlite::begin_restore(config_, target, job);
  }

  Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job) override {
    return merge_states(ours, merge, job);
  }

  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override {
    return sqlite::begin_merge(config_, merge, job);
  }

  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override {
    return write_script(merge, sink, job);
  }

 private:
  HandlerConfig config_;
};

class SqliteFileFormat final : public FileFormat {
 public:
  bool recognizes(const std::string& path, std::uint64_t size) const override {
    if (size == 0 || size % kMinPageSize != 0) return false;
    const auto database = sqlite_api::Database::open(path, SQLITE_OPEN_READONLY);
    if (database) return read_header(*database).map(&Header::is_valid).value_or(false);
    // Its path may be too long for SQLite, which then holds no lock on it either.
    const auto file = File::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    std::string start(Header::kSize, '\0');
    return file && file->read_at(0, start) && Header(start).is_valid();
  }

  std::span<const std::string_view> sidecars() const override { return kSidecars; }

  bool is_sidecar(const std::string& path, std::string_view ending,
                  std::uint64_t size) const override {
    if (ending != "-shm") return !is_foreign_log(path);
    // It bears locks, so it is not opened. SQLite cuts it to 3 bytes, and grows it by whole pages.
    return size <= 3 || size % 4096 == 0;
  }

  Result<void> read(const fs::path& path, const ByteSink& sink) const override {
    const auto database = TRY(sqlite_api::Database::open(path, SQLITE_OPEN_READONLY));
    const EngineFile file = EngineFile::main_of(database);
    const std::uint64_t size = TRY(file.size());
    std::string buffer;
    for (std::uint64_t offset = 0; offset < size; offset += buffer.size()) {
      buffer.resize(std::min<std::uint64_t>(kMaxPageSize, size - offset));
      TRY(file.read_at(offset, buffer));
      TRY(sink(buffer));
    }
    return {};
  }

  Result<void> read_captured(const Manifest& state, const ByteSink& sink,
                             const Job& job) const override {
    const Snapshot snapshot = TRY(load_snapshot(state, job.store));
    return store::stream_blob(snapshot.image(), sink, job);
  }
};

// The bytes that a writer locks: two of the database with a rollback journal, else one of "-shm".
constexpr WantedLock kJournalWriter{.start = 0x40000000, .length = 2};
constexpr WantedLock kWalWriter{.start = 120, .length = 1};

class SqliteEngine final : public Engine {
 public:
  SqliteEngine()
      : Engine(types::declare_database(
            "sqlite", "A SQLite database file",
            {{"path", types::required(types::path_field("The database file"))}})) {}

  const sql::Driver& driver() const override { return sqlite::driver(); }
  const sql::Dialect& dialect() const override { return kDialect; }
  const FileFormat* file_format() const override { return &file_format_; }

  Result<void> validate(const HandlerConfig& config) const override {
    if (!config.excludes.empty()) {
      return fail(ErrorCode::kUnsupported, "a SQLite resource takes no --exclude",
                  "its checkpoints hold pages, not tables", "leave the flag out");
    }
    const auto connection = driver().connect(config, sql::Access::kRead, {});
    // Only a database can be locked.
    if (connection || connection.error().code == ErrorCode::kBusy) return {};
    return Failure(connection.error());
  }

  Result<Settings> place_clone(const HandlerConfig& config, std::string_view /*id*/,
                               const fs::path& folder) const override {
    return place_copy(config, folder);
  }

  Result<std::optional<Transition>> isolate(const HandlerConfig& config, const Trial& trial,
                                            const Job& job) const override {
    return isolate_trial(config, trial, job);
  }

  Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                           const PastRequest& request,
                                                           const Job& job) const override {
    return connect_to_image(config, request.state, job);
  }

  Result<std::vector<Finding>> diagnose(const HandlerConfig& config, const Scope& /*scope*/,
                                        const Context& context) const override {
    const fs::path path = TRY(database_path(config));
    TRY(UserDatabase::open(config, false, context.stop_token()));  // It reads only the header.
    std::vector<Finding> findings = TRY(diagnose_file(path));
    auto writer = lasting_holder(path, kJournalWriter);
    if (!writer) writer = lasting_holder(path.native() + "-shm", kWalWriter);
    if (writer) {
      findings.push_back(
          {path, *writer + " keeps a write transaction open, so a rollback would be refused",
           "end that transaction, or wait for it with --lock-timeout", true});
    }
    return findings;
  }

  std::unique_ptr<Checkpointable> checkpoints(HandlerConfig config) const override {
    return std::make_unique<SqliteCheckpoints>(std::move(config));
  }

 private:
  SqliteFileFormat file_format_;
};

}  // namespace

const Engine& engine() {
  static const SqliteEngine kEngine;
  return kEngine;
}

}  // namespace agents::engines::sqlite
