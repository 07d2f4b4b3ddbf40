#include "support/shortcut.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <atomic>
#include <optional>
#include <span>

#include "base/os/file.hpp"
#include "engines/database_file.hpp"
#include "engines/engine.hpp"
#include "store/scratch_store.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

// No statement touches `fixed`, whose value ends the second page.
constexpr std::size_t kFixedByte = 8191;
constexpr const char* kWatchedSchema = R"sql(
  CREATE TABLE fixed AS SELECT zeroblob(100) AS bytes;
  CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, n, pad);
  INSERT INTO t (n, pad) SELECT 0, randomblob(2000) FROM generate_series(1, 40);
)sql";

std::unique_ptr<Checkpointable> sqlite_checkpoints(const fs::path& file) {
  return engines::find_engine("sqlite")->checkpoints({.settings = {{"path", file}}});
}

// An application that stays connected, others that come and go, and programs that take no lock.
class SqliteWriters {
 public:
  SqliteWriters(const World& world, std::string mode, Dice& dice)
      : world_(world), mode_(std::move(mode)), dice_(dice) {
    world.sql("data", kWatchedSchema + settings());
    world.sh("cp data copy");
  }
  SqliteWriters(const SqliteWriters&) = delete;
  SqliteWriters& operator=(const SqliteWriters&) = delete;
  ~SqliteWriters() { unmap(); }

  std::string step() {
    switch (dice_.below(24)) {
      case 0:
      case 1: return send(change());
      case 2:
      case 3: return send("BEGIN; " + change());
      case 4: return send(dice_.one_of({"COMMIT", "ROLLBACK"}));
      case 5: return fold();
      case 6: return mode_ == "WAL" ? send(spill()) : send("COMMIT");
      case 7: return kill();
      case 8: return close();
      case 9: return replace_file();
      case 10: return write_unseen();
      case 11:
      case 12: return write_through_mapping();
      default: return "nothing";
    }
  }

  std::string race() {
    if (dice_.one_in(8)) return close();
    if (dice_.one_in(8)) return kill_amid_commits();
    const std::string done = send("COMMIT;\n" + change());
    return dice_.one_in(3) ? done + fold() : done;
  }

 private:
  [[nodiscard]] std::string settings() const {
    return "PRAGMA synchronous = OFF; PRAGMA journal_mode = " + mode_ + ";";
  }

  std::string change() {
    const std::string n = std::to_string(++changes_);
    return dice_.one_of({"UPDATE t SET n = " + n + " WHERE id = 1 + " + dice_.number_below(40),
                         "UPDATE t SET n = " + n, "UPDATE sqlite_sequence SET seq = seq + 1",
                         "DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT " + n,
                         "PRAGMA user_version = " + n});
  }

  // Pages that are not committed go to the WAL, or else into the file.
  static std::string spill() {
    return "PRAGMA cache_size = 1;\nBEGIN;\nUPDATE t SET pad = randomblob(2000);\n"
           "PRAGMA cache_size = 2000";
  }

  // A statement that does not fit the state, such as a second BEGIN, just fails.
  std::string send(const std::string& sql) {
    if (!application_) {
      application_.emplace(world_, "data");
      application_->run("PRAGMA busy_timeout = 50;" + settings());
    }
    return sql + " -> " + application_->run(sql);
  }

  std::string fold() {
    return send(dice_.one_of({"PRAGMA wal_checkpoint", "PRAGMA wal_checkpoint(RESTART)",
                              "PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM"}));
  }

  std::string close() {
    application_.reset();
    return "close";
  }

  std::string kill() {
    const std::string last = send(dice_.one_in(2) ? spill() : change());
    EXPECT_ANY_THROW(send("SELECT 1;\n.shell kill -9 $PPID\n"));
    return last + "kill, " + close();
  }

  std::string kill_amid_commits() {
    std::string script = ".timeout 20\n" + settings() + "\n";
    for (int i = 0; i < 300; ++i) script += change() + ";\n";
    world_.put("script", script);
    return run(fmt::format("timeout --foreground -s KILL 0.{:03} sqlite3 data <script || true",
                           3 + dice_.below(15)));
  }

  std::string replace_file() {
    close();
    unmap();
    // The shell takes up what a killed writer has left.
    return run(
        "sqlite3 data 'SELECT count(*) FROM t'; " +
        dice_.one_of({"cp -p data copy", "cp -p copy data", "cp -p copy new; mv new data",
                      "mv data new; mv copy data; mv new copy", "chmod 600 data; chmod 644 data"}));
  }

  // Neither the size, nor the time of modification, nor any counter of SQLite's tells of it.
  std::string write_unseen() {
    const fs::path path = world_.path("data");
    const auto modified = fs::last_write_time(path);
    must(must(File::open(path, O_WRONLY))
             .write_at(kFixedByte, std::string(1, static_cast<char>(++changes_))));
    fs::last_write_time(path, modified);
    return "write a byte";
  }

  std::string write_through_mapping() {
    if (mapping_.empty()) {
      const File file = must(File::open(world_.path("data"), O_RDWR));
      void* start =
          ::mmap(nullptr, kFixedByte + 1, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
      mapping_ = {static_cast<char*>(start), kFixedByte + 1};
    }
    mapping_.back() = static_cast<char>(++changes_);
    return "write through a mapping";
  }

  void unmap() {
    if (!mapping_.empty()) ::munmap(mapping_.data(), mapping_.size());
    mapping_ = {};
  }

  [[nodiscard]] std::string run(const std::string& command) const {
    world_.sh(command);
    return command;
  }

  const World& world_;
  std::string mode_;
  Dice& dice_;
  std::optional<OtherConnection> application_;
  std::span<char> mapping_;
  unsigned changes_ = 0;
};

class SqliteShortcut : public WorldTest, public testing::WithParamInterface<unsigned> {
 protected:
  void check_in_mode(const std::string& mode) const {
    Dice dice(GetParam());
    SqliteWriters writers(*this, mode, dice);
    const auto checkpoints = sqlite_checkpoints(path("data"));
    check_shortcut(*this,
                   {.capture = std::bind_front(&Checkpointable::capture, checkpoints.get()),
                    .step = [&] { return writers.step(); },
                    .race = [&] { return writers.race(); },
                    .least_percent = mode == "WAL" ? 10U : 35U,
                    .rounds = 300},
                   dice);
  }
};

INSTANTIATE_TEST_SUITE_P(Seeds, SqliteShortcut, testing::ValuesIn(history_seeds(1)));

TEST_P(SqliteShortcut, FindsWhatAScanFindsWithAJournal) {
  check_in_mode("DELETE");
}

TEST_P(SqliteShortcut, FindsWhatAScanFindsWithAWal) {
  check_in_mode("WAL");
}

class SqliteMark : public WorldTest, private Progress {
 protected:
  SqliteMark() { sql("data", kWatchedSchema); }

  Manifest capture(const Manifest* previous, const std::string& file = "data") {
    bytes_read = 0;
    return must(sqlite_checkpoints(path(file))->capture(previous, {store_, scope_, context}));
  }

  std::atomic<std::uint64_t> bytes_read = 0;
  Context context{{}, this};

 private:
  void begin(std::string_view /*label*/, std::uint64_t /*expected_bytes*/) override {}
  void advance(std::uint64_t bytes) override { bytes_read += bytes; }

  store::ScratchStore store_{path("..")};
  Scope scope_;
};

TEST_F(SqliteMark, ACommitCountsWhenItBecomesVisible) {
  OtherConnection application(*this, "data");
  application.run("PRAGMA journal_mode = WAL; UPDATE t SET n = 1");
  const std::string old_index = get("data-shm").substr(0, 96);
  application.run("UPDATE t SET n = 2");
  const std::string new_index = get("data-shm").substr(0, 96);
  const auto publish = [&](const std::string& index) {
    must(must(File::open(path("data-shm"), O_WRONLY)).write_at(0, index));
  };

  publish(old_index);  // As between a writer's last frame and its update of the index.
  const Manifest early = capture(nullptr);
  EXPECT_EQ(capture(&early).state, early.state);
  publish(new_index);
  const Manifest late = capture(&early);
  EXPECT_NE(late.state, early.state);
  EXPECT_EQ(late.state, capture(nullptr).state);
}

// Readers take a page that was copied back from the file, and after a crash from the WAL again.
TEST_F(SqliteMark, ACrashThatBringsBackTheWalsPagesCounts) {
  OtherConnection application(*this, "data");
  application.run(
      "PRAGMA journal_mode = WAL; UPDATE fixed SET bytes = zeroblob(101); PRAGMA wal_checkpoint");
  must(must(File::open(path("data"), O_WRONLY)).write_at(kFixedByte, "x"));
  const Manifest early = capture(nullptr);
  EXPECT_ANY_THROW(application.run("SELECT 1;\n.shell kill -9 $PPID\n"));
  const Manifest late = capture(&early);
  EXPECT_NE(late.state, early.state);
  EXPECT_EQ(late.state, capture(nullptr).state);
}

TEST_F(SqliteMark, VouchesOnlyForItsOwnFileAndManifest) {
  sh("cp -p data twin");
  const Manifest taken = capture(nullptr);
  capture(&taken, "twin");
  EXPECT_EQ(bytes_read.load(), taken.size);

  Manifest damaged = taken;
  damaged.state = Digest::of("another");
  EXPECT_EQ(capture(&damaged).state, taken.state);
  damaged = taken;
  damaged.root = Digest::of("another");
  EXPECT_EQ(capture(&damaged).root, taken.root);

  sh("chmod 604 data");
  EXPECT_NE(capture(&taken).root, taken.root);
}

TEST_F(SqliteMark, ACheckpointOfAFolderSkipsAnUnchangedDatabase) {
  sh("mkdir app");
  sql("app/db", "PRAGMA journal_mode = WAL; CREATE TABLE big AS SELECT zeroblob(4000000) AS b");
  add("directory", "app", "app");
  const std::string first = checkpoint("app");
  EXPECT_EQ(must(workspace().checkpoint({"app"}, {.automatic = true}, context)).checkpoint_id,
            first);
  EXPECT_LT(bytes_read.load(), 1'000'000U);
  sql("app/db", "PRAGMA user_version = 1");
  EXPECT_NE(checkpoint("app", true), first);
}

TEST_F(SqliteMark, ALostPackIsStoredAgain) {
  add("sqlite", "db", "data");
  checkpoint("db");
  const std::string before = dump("data");
  for (const fs::path& pack : packs()) fs::remove(pack);
  restart();
  const std::string id = checkpoint("db");
  sql("data", "DROP TABLE t");
  rollback(id);
  EXPECT_EQ(dump("data"), before);
}

}  // namespace
}  // namespace agents::test
