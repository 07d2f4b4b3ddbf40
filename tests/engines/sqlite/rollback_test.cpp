#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "engines/sqlite/shop.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

constexpr const char* kBulk =
    "CREATE TABLE bulk AS SELECT value AS id, randomblob(300) AS b FROM generate_series(1, 5000);";

// Every case runs with a rollback journal and in WAL mode.
class SqliteRollback : public ShopTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override { change("PRAGMA journal_mode = " + GetParam()); }

  // Checkpoints, lets `damage` happen, and goes back and forth between the two states.
  void expect_round_trip(const std::string& damage) {
    SCOPED_TRACE(damage);
    const std::string before = state();
    const std::string id = checkpoint("shop");
    const auto size = fs::file_size(path("shop.db"));
    change(damage);
    const std::string after = state();
    rollback(id);
    EXPECT_TRUE(state() == before);
    EXPECT_TRUE(size == 0 || fs::file_size(path("shop.db")) == size);
    must(workspace().undo("shop"));
    EXPECT_TRUE(state() == after);
    rollback(id);
  }
};

INSTANTIATE_TEST_SUITE_P(Modes, SqliteRollback, testing::Values("delete", "wal"),
                         [](const auto& mode) { return mode.param; });

TEST_P(SqliteRollback, TakesBackSchemaChangesGrowthAndShrinkage) {
  expect_round_trip("DROP TABLE pets; DROP TABLE owners; VACUUM;");
  expect_round_trip(
      "CREATE TABLE visits (pet REFERENCES pets); CREATE VIEW v AS SELECT * FROM pets; PRAGMA "
      "user_version = 7;");
  expect_round_trip(kBulk);
  change(kBulk);
  expect_round_trip("DROP TABLE bulk; VACUUM;");
  expect_round_trip("UPDATE bulk SET b = NULL WHERE id % 50 = 0;");
  EXPECT_EQ(ask("PRAGMA journal_mode"), GetParam() + "\n");
  EXPECT_EQ(sh("ls -A"), "home\nshop.db\n");
}

TEST_P(SqliteRollback, RestoresCountersAndDuplicateRows) {
  change(
      "INSERT INTO owners (name) VALUES ('Di'), ('Ed'); CREATE TABLE tags (t); INSERT INTO tags "
      "VALUES ('a'), ('a');");
  expect_round_trip(
      "DELETE FROM owners; DELETE FROM sqlite_sequence; DELETE FROM tags WHERE rowid = 1;");
  EXPECT_EQ(
      ask("INSERT INTO owners (name) VALUES ('Flo') RETURNING id; SELECT count(*) FROM tags;"),
      "6\n2\n");
}

TEST_P(SqliteRollback, FullTextAndSpatialIndexesSurvive) {
  change(
      "CREATE VIRTUAL TABLE f5 USING fts5(body); CREATE VIRTUAL TABLE f4 USING fts4(body);"
      "CREATE VIRTUAL TABLE box USING rtree(id, low, high); INSERT INTO f5 VALUES ('red fox');"
      "INSERT INTO f4 VALUES ('red hen'); INSERT INTO box VALUES (7, 1, 2);");
  expect_round_trip("DELETE FROM f5; DROP TABLE f4; UPDATE box SET high = 9;");
  EXPECT_EQ(ask("INSERT INTO f5 (f5) VALUES ('integrity-check'); SELECT body FROM f5('fox');"
                "SELECT body FROM f4 WHERE f4 MATCH 'hen'; SELECT rtreecheck('box'), count(*) FROM "
                "box WHERE high < 3;"),
            "red fox\nred hen\nok|1\n");
}

TEST_P(SqliteRollback, CopesWithOtherPageSizesAndVacuumModes) {
  change(std::string(kBulk) + "DELETE FROM bulk WHERE id > 1000;");
  for (const char* setting : {"page_size = 512", "page_size = 65536", "auto_vacuum = FULL",
                              "auto_vacuum = INCREMENTAL"}) {
    const std::string rebuild =
        fmt::format("PRAGMA journal_mode = DELETE; PRAGMA {}; VACUUM; PRAGMA journal_mode = {};",
                    setting, GetParam());
    expect_round_trip(rebuild);
    change(rebuild);
    expect_round_trip("DELETE FROM bulk WHERE id > 100;");
    EXPECT_EQ(ask("PRAGMA journal_mode"), GetParam() + "\n");
  }
}

TEST_P(SqliteRollback, ComesBackFromAnyFileAndSavesItFirst) {
  change(kBulk);
  const std::string before = state();
  const std::string id = checkpoint("shop");
  for (const char* damage :
       {"echo junk >shop.db", "truncate -s 50000 shop.db", "truncate -s 0 shop.db",
        "dd if=/dev/zero of=shop.db bs=4096 seek=20 count=9 conv=notrunc",
        "dd if=/dev/zero of=shop.db bs=1 seek=100 count=900 conv=notrunc",
        "rm shop.db; sqlite3 shop.db \"PRAGMA encoding = 'UTF-16'; CREATE TABLE other (x)\""}) {
    SCOPED_TRACE(damage);
    sh(damage);
    const std::string damaged = get("shop.db");
    EXPECT_FALSE(changes_since(id).empty());
    const std::string saved = rollback(id);
    EXPECT_TRUE(state() == before);
    sh("rm shop.db");
    rollback(saved);
    EXPECT_TRUE(get("shop.db") == damaged);
    rollback(id);
  }
}

TEST_P(SqliteRollback, AnEmptyFileIsAStateToo) {
  sh("truncate -s 0 shop.db");
  expect_round_trip("CREATE TABLE t (x);");
}

TEST_P(SqliteRollback, AnOpenConnectionStaysUpAndSeesTheResult) {
  OtherConnection app(*this, "shop.db");
  app.run("INSERT INTO pets VALUES (4, 3, 'Zed')");
  const std::string id = checkpoint("shop");
  // The new table takes the dropped one's root page.
  app.run(
      "DROP TABLE pets; CREATE TABLE toys (id, owner, name); INSERT INTO toys VALUES (4, 0, "
      "'ball')");
  rollback(id);
  EXPECT_EQ(app.run("SELECT name FROM pets WHERE id = 4"), "Zed\n");
  EXPECT_THAT(app.run("SELECT * FROM toys"), HasSubstr("no such table"));
  EXPECT_EQ(app.run("INSERT INTO pets VALUES (5, 3, 'Yo'); PRAGMA integrity_check"), "ok\n");
}

TEST_P(SqliteRollback, GivesUpOnAHeldWriteLockAndChangesNothing) {
  const std::string id = checkpoint("shop");
  change("DELETE FROM pets;");
  const std::string before = state();
  OtherConnection app(*this, "shop.db");
  app.run("BEGIN IMMEDIATE; DELETE FROM owners");
  EXPECT_THAT(workspace().rollback(id),
              fails_with(kBusy, "holds a lock on it; nothing was changed"));
  EXPECT_EQ(changes_since(id).database.tables.size(), 1);  // Uncommitted rows are not seen.
  app.run("ROLLBACK");
  EXPECT_EQ(state(), before);
  EXPECT_THAT(must(workspace().log()), SizeIs(1));
  EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
}

TEST_P(SqliteRollback, ACheckpointBesideAWriterIsOneInstant) {
  options.lock_timeout = std::chrono::seconds(60);
  restart();
  change(
      "CREATE TABLE accounts AS SELECT value AS id, 100 AS money, randomblob(900) AS pad FROM "
      "generate_series(1, 4000);");
  std::vector<std::string> ids;
  {
    OtherConnection app(*this, "shop.db");
    app.run(".timeout 60000\nPRAGMA wal_autocheckpoint = 20; PRAGMA synchronous = OFF");
    std::atomic<int> transfers = 0;
    const std::jthread writer([&](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested(); ++i, ++transfers) {
        app.run(
            fmt::format("BEGIN IMMEDIATE; UPDATE accounts SET money = money - 1 WHERE rowid = {};"
                        "UPDATE accounts SET money = money + 1 WHERE rowid = {}; COMMIT",
                        (i * 37 % 4000) + 1, (i * 91 % 4000) + 1));
      }
    });
    while (ids.size() < 15) {
      for (const int seen = transfers; transfers < seen + 3;) std::this_thread::yield();
      ids.push_back(checkpoint("shop"));
    }
  }
  for (const std::string& id : ids) {
    rollback(id);
    EXPECT_EQ(ask("SELECT sum(money) FROM accounts; PRAGMA integrity_check;"), "400000\nok\n");
  }
}

TEST_P(SqliteRollback, FinishesBesideAWriterThatNeverStops) {
  options.lock_timeout = std::chrono::seconds(60);
  restart();
  change(kBulk);
  const std::string id = checkpoint("shop");
  OtherConnection app(*this, "shop.db");
  app.run(".timeout 60000\nPRAGMA wal_autocheckpoint = 20; PRAGMA synchronous = OFF");
  std::string errors;
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      while (!stop.stop_requested())
        errors += app.run("INSERT INTO bulk VALUES (0, randomblob(900))");
    });
    for (int round = 0; round < 10; ++round) {
      must(db().write("", "DELETE FROM pets", {.checkpoint = false}));
      must(workspace().rollback(id));
      EXPECT_THAT(must(workspace().unfinished_rollbacks()), IsEmpty());
      EXPECT_THAT(must(db().query("SELECT * FROM pets")).rows, SizeIs(3));
    }
  }
  EXPECT_EQ(errors, "");
  EXPECT_EQ(app.run("PRAGMA integrity_check"), "ok\n");
}

TEST_P(SqliteRollback, RecoversFromAWriterThatWasKilled) {
  change(kBulk);
  const std::string committed = state();
  std::ignore =
      run("sqlite3 shop.db 'PRAGMA cache_size = 5' 'BEGIN; UPDATE bulk SET b = randomblob(300)' "
          "'.system kill -9 $PPID'");
  ASSERT_TRUE(exists("shop.db-journal") || exists("shop.db-wal"));
  const std::string id = checkpoint("shop");
  sh("rm shop.db");
  rollback(id);
  EXPECT_TRUE(state() == committed);
}

// Stands for an application that finds its database gone and starts a new one.
class RecreateWhenRestoring final : public Progress {
 public:
  explicit RecreateWhenRestoring(const World& world) : world_(world) {}

  void begin(std::string_view label, std::uint64_t /*expected_bytes*/) override {
    if (label.starts_with("Restoring")) world_.sql("shop.db", "CREATE TABLE fresh (x)");
  }
  void advance(std::uint64_t /*bytes*/) override {}

 private:
  const World& world_;
};

TEST_P(SqliteRollback, DoesNotOverwriteADatabaseThatAppearedMeanwhile) {
  const std::string id = checkpoint("shop");
  sh("rm shop.db");
  RecreateWhenRestoring application(*this);
  EXPECT_THAT(workspace().rollback(id, {}, {{}, &application}),
              fails_with(kBusy, "nothing was changed"));
  EXPECT_EQ(ask(".tables"), "fresh\n");
}

using SqliteWal = ShopTest;

TEST_F(SqliteWal, ACheckpointLeavesTheFilesAloneAndAStaleWalIsNotReplayed) {
  change("PRAGMA journal_mode = WAL;");
  const std::string before = state();
  const std::string id = checkpoint("shop");
  change(".dbconfig no_ckpt_on_close on\nDELETE FROM pets;");
  const std::string files = sh("sha256sum shop.db shop.db-wal");
  EXPECT_EQ(changes_since(id).database.tables.at(0).deleted, 3);
  checkpoint("shop");
  EXPECT_EQ(sh("sha256sum shop.db shop.db-wal"), files);

  const std::string wal = get("shop.db-wal");
  sh("truncate -s 0 shop.db");
  const std::string saved = rollback(id);
  EXPECT_EQ(state(), before);
  rollback(saved);
  EXPECT_TRUE(get("shop.db-wal") == wal);
}

TEST_F(SqliteWal, ADamagedFileWithTwoNamesIsNotWrittenUnderAConnection) {
  change("PRAGMA journal_mode = WAL");
  sh("ln shop.db twin");
  const std::string before = state();
  const std::string id = checkpoint("shop");
  {
    OtherConnection app(*this, "shop.db");
    app.run("DELETE FROM pets");
    sh("echo junk >shop.db");
    EXPECT_THAT(workspace().rollback(id), fails_with(kBusy, "nothing was changed"));
    EXPECT_EQ(get("twin"), "junk\n");
  }
  rollback(id);
  EXPECT_EQ(dump("twin"), before);
}

TEST_F(SqliteWal, StoresAndWritesOnlyWhatChanged) {
  change("PRAGMA journal_mode = WAL;" + std::string(kBulk));
  const std::string id = checkpoint("shop");
  change("UPDATE bulk SET b = randomblob(300) WHERE id = 2500;");
  const auto size = fs::file_size(path("shop.db"));
  EXPECT_LT(must(db().create_checkpoint()).stored_bytes, size / 25);
  OtherConnection app(*this, "shop.db");  // It keeps the WAL, which shows what is written.
  app.run("SELECT count(*) FROM pets");
  rollback(id);
  EXPECT_LT(fs::file_size(path("shop.db-wal")), size / 25);
}

}  // namespace
}  // namespace agents::test
