#include <fmt/core.h>

#include <atomic>
#include <thread>

#include "engines/duckdb/shop.hpp"
#include "engines/engine.hpp"
#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class DuckdbRollback : public DuckdbShop {
 protected:
  [[nodiscard]] bool another_process_can_open() const {
    return run(shop->client() + " --read-only").status == 0;
  }
};

TEST_F(DuckdbRollback, BringsBackARowThatWasOnlyInTheWal) {
  change_in_wal("INSERT INTO items (name) VALUES ('late')");
  const std::string before = shop->dump();
  ASSERT_THAT(before, HasSubstr("late"));
  const std::string id = checkpoint("shop");
  change("DELETE FROM items");
  rollback(id);
  EXPECT_EQ(shop->dump(), before);
}

TEST_F(DuckdbRollback, NoLaterWalIsReplayedAndUndoReturnsIt) {
  const std::string before = shop->dump();
  const std::string id = checkpoint("shop");
  change_in_wal("DELETE FROM items");
  const std::string changed = shop->dump();
  rollback(id);
  EXPECT_EQ(shop->dump(), before);
  must(workspace().undo("shop"));
  EXPECT_EQ(shop->dump(), changed);
}

TEST_F(DuckdbRollback, ReplacesADamagedFileAndKeepsItsRemains) {
  sh("chmod 640 shop.duckdb");
  const std::string before = shop->dump();
  const std::string id = checkpoint("shop");
  for (const char* damage :
       {"echo oops >shop.duckdb", ": >shop.duckdb", "truncate -s 20000 shop.duckdb",
        "rm shop.duckdb; echo stale >shop.duckdb.wal",
        "rm shop.duckdb; head -c 600000 /dev/urandom >shop.duckdb"}) {
    SCOPED_TRACE(damage);
    sh(damage);
    const std::string remains = bytes();
    EXPECT_FALSE(changes_since(id).empty());
    const std::string replaced = rollback(id);
    EXPECT_EQ(shop->dump(), before);
    EXPECT_EQ(sh("stat -c %a shop.duckdb*"), "640\n");
    rollback(replaced);
    EXPECT_EQ(bytes(), remains);
    rollback(id);
  }
}

TEST_F(DuckdbRollback, KeepsTheFileAndItsPermissions) {
  const std::string id = checkpoint("shop");
  const std::string before = bytes();
  change("CREATE TABLE large AS SELECT random() FROM range(200000)");
  const std::string identity = sh("chmod 604 shop.duckdb; stat -c '%i %a' shop.duckdb");
  rollback(id);
  EXPECT_EQ(bytes(), before);
  EXPECT_EQ(sh("stat -c '%i %a' shop.duckdb"), identity);
}

TEST_F(DuckdbRollback, StoresAndWritesOnlyTheBlocksThatChanged) {
  change("CREATE TABLE large AS SELECT random() AS x FROM range(2000000)");
  const std::string id = checkpoint("shop");
  const std::uint64_t stored = pack_bytes();
  change("UPDATE items SET price = 0");
  checkpoint("shop");
  EXPECT_LT(pack_bytes() - stored, stored / 10);
  const std::string written =
      sh("strace -f -qq -o ../trace -P shop.duckdb -e trace=pwrite64 agents rollback --yes " + id +
         " >/dev/null; awk '/= [0-9]+$/ { sum += $NF } END { print sum }' ../trace");
  EXPECT_THAT(std::stoull(written), AllOf(testing::Gt(0), testing::Lt(stored / 10)));
}

TEST_F(DuckdbRollback, AKillLeavesNoMixtureAndRepeatingFinishesIt) {
  change_in_wal("UPDATE items SET price = 1");
  const std::string before = shop->dump();
  const std::string id = checkpoint("shop");
  int unopenable = 0;
  for (const char* call : {"pwrite64", "fsync", "unlink", "ftruncate"}) {
    for (int count = 1;; ++count) {
      SCOPED_TRACE(fmt::format("{} {}", call, count));
      change_in_wal("CREATE TABLE t AS SELECT 1; CHECKPOINT; DELETE FROM items");
      const std::string changed = shop->dump();
      const Finished killed = run(fmt::format(
          "strace -f -o /dev/null -P $PWD/shop.duckdb -P $PWD/shop.duckdb.wal -e trace={0}"
          " -e inject={0}:signal=KILL:when={1} agents rollback {2} || exit",
          call, count, id));
      if (killed.status == 0) break;
      ASSERT_EQ(killed.status, 137) << killed.err;
      EXPECT_THAT(must(workspace().unfinished_rollbacks()), SizeIs(1));
      if (another_process_can_open()) {
        EXPECT_THAT(shop->dump(), testing::AnyOf(before, changed));
      } else {
        ++unopenable;
      }
      const std::string replaced = rollback(id);
      ASSERT_EQ(shop->dump(), before);
      rollback(replaced);
      ASSERT_EQ(shop->dump(), changed);
      rollback(id);
    }
  }
  EXPECT_GT(unopenable, 5);
}

TEST_F(DuckdbRollback, AWriterElsewhereMakesEverythingBusy) {
  const std::string id = checkpoint("shop");
  OtherConnection app(*this, *shop);
  app.run("DELETE FROM items");
  const std::string before = bytes();
  EXPECT_THAT(db().query("FROM items"), fails_with(kBusy, "holds a write lock"));
  EXPECT_THAT(db().write("", "DROP TABLE items", {.checkpoint = false}), fails_with(kBusy));
  EXPECT_THAT(db().create_checkpoint(), fails_with(kBusy, "--lock-timeout"));
  EXPECT_THAT(workspace().rollback(id), fails_with(kBusy, "nothing was changed"));
  EXPECT_EQ(bytes(), before);
}

TEST_F(DuckdbRollback, WaitsForAWriterToFinish) {
  options.lock_timeout = std::chrono::minutes(1);
  restart();
  auto app = std::make_unique<OtherConnection>(*this, *shop);
  app->run("DELETE FROM items WHERE id > 1");
  const std::jthread closer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    app.reset();
  });
  EXPECT_THAT(must(db().query("FROM items")).rows, SizeIs(1));
}

TEST_F(DuckdbRollback, AReaderElsewhereAllowsReadsAndCheckpoints) {
  const auto reader = must(engines::find_engine("duckdb")->driver().connect(
      {.settings = settings_of(*shop)}, sql::Access::kRead, {}));
  sh("agents checkpoint shop; agents resource query shop/db 'FROM items'");
  checkpoint("shop");  // Closes a descriptor of the file.
  EXPECT_THAT(run("agents resource delete shop/db items --lock-timeout 0").err, HasSubstr("busy"));
}

TEST_F(DuckdbRollback, NoLockIsHeldBetweenOperations) {
  const ResourceHandle held = db();
  must(held.query("FROM range(100000000)", {.max_rows = 1}));
  must(held.write("", "DELETE FROM items"));
  const std::string id = checkpoint("shop");
  change("INSERT INTO items (name) VALUES ('a')");
  rollback(id);
  EXPECT_EQ(shop->sql("INSERT INTO items (name) VALUES ('b') RETURNING id"), "4\n");
}

TEST_F(DuckdbRollback, NothingInThisProcessDropsAWritersLock) {
  add("directory", "all/files", ".");
  const auto writer = must(engines::find_engine("duckdb")->driver().connect(
      {.settings = settings_of(*shop)}, sql::Access::kWrite, {}));
  EXPECT_THAT(db().query("FROM items"), fails_with(kBusy));
  EXPECT_THAT(db().create_checkpoint(), fails_with(kBusy));
  EXPECT_THAT(must(workspace().checkpoint({"all"})).warnings, Contains(HasSubstr("shop.duckdb")));
  EXPECT_FALSE(another_process_can_open());
}

TEST_F(DuckdbRollback, ThreadsTakeTurns) {
  options.lock_timeout = std::chrono::minutes(1);
  restart();
  std::atomic<int> succeeded = 0;
  {
    std::vector<std::jthread> threads;
    for (const char* name : {"t/a", "t/b", "t/c"}) {
      add("duckdb", name, "shop.duckdb");
      threads.emplace_back([&, handle = resource(name)] {
        for (int i = 0; i < 3; ++i) {
          if (handle.write("", "UPDATE items SET price = price + 1") &&
              handle.query("FROM items")) {
            ++succeeded;
          }
        }
      });
    }
  }
  EXPECT_EQ(succeeded, 9);
  EXPECT_EQ(shop->sql("SELECT price FROM items WHERE id = 1"), "11\n");
}

TEST_F(DuckdbRollback, AFileInADirectoryIsADatabase) {
  add("directory", "all/files", ".");
  change_in_wal("INSERT INTO items (name) VALUES ('late')");
  const std::string before = shop->dump();
  const std::string id = checkpoint("all");

  change("DELETE FROM items WHERE name = 'late'");
  const std::vector<FileChange> files = changes_since(id).files;
  ASSERT_THAT(files, SizeIs(1));
  EXPECT_EQ(files[0].database.tables.at(0).deleted, 1);
  EXPECT_EQ(must(resource("all/files").read("shop.duckdb")).data, get("shop.duckdb"));
  rollback(id);
  EXPECT_EQ(shop->dump(), before);

  for (const char* damage : {"rm shop.duckdb", "echo oops >shop.duckdb",
                             "rm shop.duckdb*; sqlite3 shop.duckdb 'CREATE TABLE t (x)'"}) {
    SCOPED_TRACE(damage);
    sh(damage);
    const std::string remains = bytes();
    EXPECT_FALSE(changes_since(id).empty());
    const std::string replaced = rollback(id);
    EXPECT_EQ(shop->dump(), before);
    rollback(replaced);
    if (exists("shop.duckdb.wal")) {
      EXPECT_EQ(bytes(), remains);
    } else {
      EXPECT_EQ(sql("shop.duckdb", ".tables"), "t\n");
    }
    rollback(id);
  }
}

}  // namespace
}  // namespace agents::test
