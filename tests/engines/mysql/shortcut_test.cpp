#include "support/shortcut.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#include "engines/mysql/crowd.hpp"
#include "engines/mysql/shop.hpp"
#include "store/scratch_store.hpp"

// The signs are those of a whole server, so these tests need their own.
namespace agents::test {
namespace {

using namespace std::chrono_literals;

std::unique_ptr<Checkpointable> checkpoints_of(const MysqlDatabase& db) {
  return engines::mysql::engine().checkpoints({.settings = settings_of(db)});
}

// Until the server is old enough for its signs to count.
void await_uptime(const MysqlDatabase& db) {
  const auto link = link_to(db);
  const auto is_young = [](const auto& row) { return std::stoi(row.at(1)) < 2; };
  while (std::ranges::any_of(must(link->records("SHOW GLOBAL STATUS LIKE 'Uptime%'")), is_young))
    std::this_thread::sleep_for(100ms);
}

class MysqlOwnServerShortcut : public WorldTest, public testing::WithParamInterface<unsigned> {
 protected:
  // A round has taken the shortcut if it has not read the ballast.
  void prove(const std::function<std::string()>& step, const std::function<std::string()>& race) {
    await_uptime(db);
    const auto checkpoints = checkpoints_of(db);
    check_shortcut(
        *this,
        {.capture = [&](const Manifest* previous,
                        const Job& job) { return checkpoints->capture(previous, job); },
         .step = [&] { return is_time_to_restart() ? restart() : step(); },
         .race = race,
         .is_shortcut =
             [](const Effort& effort) { return effort.bytes < MysqlCrowd::kBallastBytes; },
         .least_percent = 10,
         .rounds = 150},
        dice);
  }

  bool is_time_to_restart() { return ++steps % 2000 == 80; }

  // The first in a short run is a crash.
  std::string restart() {
    std::string told = crowd.restart(steps % 4000 < 2000 ? "kill" : "stop");
    if (steps < 2000 || dice.one_in(2)) await_uptime(db);
    return told;
  }

  void TearDown() override {
    crowd.leave();
    std::ignore = run(db.client() + " <<<\"XA ROLLBACK '1'; XA ROLLBACK '2';\"");
  }

  MysqlDatabase db{*this, "shortcut"};
  Dice dice{GetParam()};
  MysqlCrowd crowd{*this, db, dice};
  std::size_t steps = 0;
};

// With another session there and no PROCESS, no table gets a stamp.
TEST_P(MysqlOwnServerShortcut, AStillLogMeansTheSameRows) {
  std::unique_ptr<engines::mysql::Link> bystander;
  prove(
      [&]() -> std::string {
        if (!bystander || bystander->was_ended()) bystander = link_to(db);
        return dice.one_in(3) ? crowd.act() : "";
      },
      [&] { return crowd.race(); });
}

// The log moves in each round.
TEST_P(MysqlOwnServerShortcut, OnMariadbAnOldStampMeansTheSameRows) {
  bool sees_others = false;
  const auto finish = [&](std::string told) {
    told += crowd.write_next_door();
    return dice.one_in(sees_others ? 30 : 2) ? told + crowd.leave() : told;
  };
  prove(
      [&] {
        if (steps % 50 != 0) return finish(crowd.act());
        sees_others = !sees_others;
        const std::string script =
            sees_others ? "GRANT PROCESS ON *.* TO {};" : "REVOKE PROCESS ON *.* FROM {};";
        db.as_root(script);
        return finish(script);
      },
      [&] {
        const std::string told = crowd.write_next_door();
        return told + crowd.race();
      });
}

INSTANTIATE_TEST_SUITE_P(Seeds, MysqlOwnServerShortcut, testing::ValuesIn(history_seeds(1)));

class BytesRead final : public Progress {
 public:
  void begin(std::string_view /*label*/, std::uint64_t /*expected_bytes*/) override {}
  void advance(std::uint64_t bytes) override {
    if (total.fetch_add(bytes) == 0 && at_first) at_first();
  }

  std::atomic<std::uint64_t> total = 0;
  std::function<void()> at_first;
};

class MysqlOwnServerSigns : public MysqlShop {
 protected:
  static constexpr std::uint64_t kBallastBytes = 100000;

  void SetUp() override {
    MysqlShop::SetUp();
    db.sql("CREATE TABLE ballast (v MEDIUMTEXT); INSERT ballast VALUES (REPEAT('x', 100000))");
    await_uptime(db);
  }

  // From the last one. Gives the bytes of the rows that it has read.
  std::uint64_t capture(const Scope& scope = {}) {
    BytesRead read;
    const Context context({}, &read);
    last = must(checkpoints_of(db)->capture(last ? &*last : nullptr, {store, scope, context}));
    const Manifest scanned = must(checkpoints_of(db)->capture(nullptr, {store, scope, Context()}));
    EXPECT_EQ(last->state.hex(), scanned.state.hex());
    return read.total;
  }

  // The server goes on writing its log for a while after a change.
  void capture_until_still(const Scope& scope = {}) {
    for (int tries = 0; tries < 300; ++tries) {
      const std::optional<Manifest> before = last;
      if (capture(scope) == 0 && before && last && before->root == last->root) return;
      std::this_thread::sleep_for(50ms);
    }
    FAIL() << "every capture reads rows, or stores something new";
  }

  static void outwait_stamps() { std::this_thread::sleep_for(1200ms); }

  store::ScratchStore store{path("..")};
  std::optional<Manifest> last;
};

TEST_F(MysqlOwnServerSigns, WhatIsExcludedCanChangeWhileTheLogStandsStill) {
  capture_until_still({.excludes = {{"ballast"}}});
  EXPECT_GE(capture(), kBallastBytes);
  capture_until_still();
  capture({.excludes = {{"orders"}}});
}

TEST_F(MysqlOwnServerSigns, SignsOfAnotherDatabaseDoNotCount) {
  const MysqlDatabase twin(*this, "twin");
  twin.sql("CREATE TABLE ballast (v MEDIUMTEXT); INSERT ballast VALUES ('other')");
  capture_until_still();
  const Scope scope;
  const Context context;
  const Job job{store, scope, context};
  EXPECT_EQ(must(checkpoints_of(twin)->capture(last ? &*last : nullptr, job)).state,
            must(checkpoints_of(twin)->capture(nullptr, job)).state);
}

// MariaDB stamps a table with the start of the transaction, and keeps the stamp over a TRUNCATE.
TEST_F(MysqlOwnServerSigns, AChangeThatLeavesTheSameStampIsFound) {
  for (const char* grant : {"DO 0", "GRANT PROCESS ON *.* TO {}"}) {
    db.as_root(grant);
    const auto late = link_to(db);
    const auto early = link_to(db);
    must(early->run("DO SLEEP(1.05 - MICROSECOND(NOW(6)) / 1e6)"));
    must(late->run("START TRANSACTION WITH CONSISTENT SNAPSHOT"));
    must(early->run("UPDATE orders SET total = total + 1"));
    outwait_stamps();
    capture();
    must(late->run("UPDATE orders SET total = total + 1"));
    must(late->run("COMMIT"));
    capture();
  }
  db.sql("TRUNCATE ballast");
  capture();
}

// So many are not held against DDL. The snapshot would show the new names with the old rows.
TEST_F(MysqlOwnServerSigns, OnMariadbACaptureOfManyTablesStartsOverAfterDdl) {
  std::string script = "CREATE TABLE a AS SELECT 1 AS v; CREATE TABLE z AS SELECT 2 AS v;";
  for (int i = 0; i < 200; ++i) script += "CREATE TABLE m" + std::to_string(i) + " LIKE a;";
  db.sql(script);
  capture_until_still();
  const auto other = link_to(db);
  BytesRead read;
  read.at_first = [&] {
    must(other->run("RENAME TABLE z TO aside, m99 TO z, aside TO m99"));
    must(other->run("UPDATE m99 SET v = 3"));
  };
  const Scope scope;
  const Manifest found = must(checkpoints_of(db)->capture(nullptr, {store, scope, {{}, &read}}));
  EXPECT_EQ(found.state, must(checkpoints_of(db)->capture(nullptr, {store, scope, {}})).state);
}

TEST_F(MysqlOwnServerSigns, OnMariadbARollbackReadsOnlyTheTableThatChanged) {
  db.as_root("GRANT PROCESS ON *.* TO {}");
  outwait_stamps();
  take_checkpoint();
  db.sql("UPDATE orders SET total = 1");
  BytesRead read;
  must(workspace().rollback(id, {}, Context({}, &read)));
  EXPECT_EQ(db.dump(), original);
  EXPECT_LT(read.total, kBallastBytes);

  // The state that it has reached passes the signs on.
  read.total = 0;
  must(workspace().checkpoint({"shop/db"}, {}, Context({}, &read)));
  EXPECT_LT(read.total, kBallastBytes);
}

TEST_F(MysqlOwnServerSigns, OnMariadbTheDoctorNamesProcessForALargeDatabase) {
  EXPECT_THAT(diagnose(), testing::IsEmpty());
  db.sql("INSERT ballast SELECT REPEAT('x', 1000000) FROM seq_1_to_20; ANALYZE TABLE ballast");
  const std::vector<Finding> findings = diagnose();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_FALSE(findings[0].fatal);
  db.as_root(findings[0].fix);
  EXPECT_THAT(diagnose(), testing::IsEmpty());
}

}  // namespace
}  // namespace agents::test
