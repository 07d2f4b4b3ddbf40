// Checkpoints beside a busy application, and beside each other.

#include <fmt/core.h>

#include <atomic>
#include <set>
#include <thread>

#include "support/other_connection.hpp"

namespace agents::test {
namespace {

class BesideAWriter : public testing::TestWithParam<std::string>, public World {};

// Between two tables, so that a snapshot for each table would show.
std::string transfer(int number) {
  return fmt::format(
      "BEGIN; UPDATE checking SET money = money - 1 WHERE id = {};"
      "UPDATE savings SET money = money + 1 WHERE id = {}; COMMIT;",
      number * 37 % 2000, number * 91 % 2000);
}

TEST_P(BesideAWriter, EveryCheckpointRestoresToTheSameSum) {
  options.lock_timeout = std::chrono::seconds(120);
  restart();
  const auto bank = make_database(GetParam(), *this, "bank");
  std::string rows = "(0, 100, '')";
  for (int id = 1; id < 2000; ++id) rows += fmt::format(", ({0}, 100, '{0:x<500}')", id);
  for (const char* table : {"checking", "savings"}) {
    bank->sql(
        fmt::format("CREATE TABLE {0} (id INTEGER PRIMARY KEY, money INTEGER, pad TEXT);"
                    "INSERT INTO {0} VALUES {1};",
                    table, rows));
  }
  must(workspace().add_resource({.type = GetParam(), .name = "bank", .fields = bank->fields()}));

  std::vector<std::string> ids;
  {
    std::atomic<int> transfers = 0;
    const std::jthread application([&](const std::stop_token& stop) {
      std::optional<OtherConnection> connection;
      const World elsewhere;
      for (; !stop.stop_requested(); ++transfers) {
        if (!bank->traits().concurrent_writers) {
          // It holds the file only while it writes, and tries again when a checkpoint has it.
          std::ignore = elsewhere.run(bank->client() + " <<<'" + transfer(transfers) + "'");
          std::this_thread::sleep_for(std::chrono::milliseconds(30));
          continue;
        }
        if (!connection) {
          connection.emplace(elsewhere, *bank);
          if (GetParam() == "sqlite") connection->run(".timeout 120000\nSELECT 1");
        }
        connection->run(transfer(transfers));
      }
    });
    while (ids.size() < 8) {
      for (const int seen = transfers; transfers < seen + 2;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      ids.push_back(checkpoint("bank"));
    }
  }

  std::set<std::string> moved;
  for (const std::string& id : ids) {
    rollback(id);
    EXPECT_EQ(bank->sql("SELECT (SELECT sum(money) FROM checking) + sum(money) FROM savings;"),
              "400000\n");
    moved.insert(bank->sql("SELECT sum(money) FROM savings;"));
  }
  EXPECT_EQ(moved.size(), ids.size());
}

INSTANTIATE_TEST_SUITE_P(Faults, BesideAWriter, testing::ValuesIn(engine_names()),
                         [](const auto& test) { return test.param; });

class EightProcesses : public WorldTest {
 protected:
  // Runs the shell function `work` with 1 to 8 at once.
  void run_eight(const std::string& script) const {
    sh(script + R"sh(
      for n in 1 2 3 4 5 6 7 8; do work $n & pids+=($!); done
      for pid in "${pids[@]}"; do wait $pid || failed=1; done; [[ ! -v failed ]])sh");
  }
};

TEST_F(EightProcesses, ShareOneNewStateFolder) {
  run_eight(R"sh(export AGENTS_HOME=$PWD/shared; head -c 300000 /dev/urandom >common
    agents() { command agents "$@" --lock-timeout 120; }
    work() {
      mkdir d$1; cp common d$1; agents resource add directory d$1 --path d$1
      for round in 1 2 3 4; do
        echo $round >d$1/f; id=$(agents checkpoint d$1 --auto); rm -r d$1
        agents gc --keep-last 1; agents rollback $id; cmp common d$1/common; [[ $(<d$1/f) == $round ]]
      done
    })sh");
  EXPECT_THAT(sh("AGENTS_HOME=shared agents verify"), HasSubstr("all intact"));
}

// Each write sets both rows, so every checkpoint must hold two equal values, and each value that
// was ever written must be in some checkpoint.
TEST_F(EightProcesses, TakeTurnsOnOneDatabaseAndLoseNoWrite) {
  sql("shop.db", "CREATE TABLE t (v); INSERT INTO t VALUES (0), (0);");
  add("sqlite", "db", "shop.db");
  run_eight(R"sh(agents() { command agents "$@" --lock-timeout 120; }
    work() {
      for round in 1 2 3; do
        id=$(agents checkpoint db)
        agents resource write db --data "UPDATE t SET v = $1$round WHERE rowid = 1;
                                         UPDATE t SET v = $1$round WHERE rowid = 2"
        agents gc; agents rollback $id
      done
    })sh");
  std::set<std::string> found;
  for (const CheckpointInfo& info : must(workspace().log())) {
    rollback(info.id);
    found.insert(sql("shop.db", "SELECT group_concat(v) FROM t; PRAGMA integrity_check;"));
  }
  std::set<std::string> written = {"0,0\nok\n"};
  for (int worker = 1; worker <= 8; ++worker) {
    for (int round = 1; round <= 3; ++round) {
      written.insert(fmt::format("{0}{1},{0}{1}\nok\n", worker, round));
    }
  }
  EXPECT_EQ(found, written);
}

}  // namespace
}  // namespace agents::test
