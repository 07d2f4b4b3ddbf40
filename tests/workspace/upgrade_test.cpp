// From state format 1. tests/compatibility has a folder that the release itself wrote.

#include <fmt/core.h>

#include <csignal>

#include "base/text.hpp"
#include "faults/supervisor.hpp"
#include "support/database.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class FormatUpgrade : public NamespaceTest {
 protected:
  // Takes away the tables and files that format 2 has added.
  void downgrade() const {
    const std::string script = sql("home/catalog.db",
                                   "SELECT 'DROP TRIGGER ' || name || ';' FROM sqlite_schema"
                                   " WHERE type = 'trigger'");
    sql("home/catalog.db", script + R"sql(
      DROP TABLE calls; DROP TABLE prompts; DROP TABLE clients; DROP TABLE projects;
      DROP TABLE seals; DROP TABLE summaries; DROP TABLE operations; DROP TABLE remotes;
      DROP TABLE ledger; ALTER TABLE checkpoints DROP COLUMN origin;
      DROP INDEX steps_by_resource; DROP INDEX steps_by_end; DROP INDEX manual_checkpoints;
      ALTER TABLE steps DROP COLUMN previous; ALTER TABLE steps DROP COLUMN ended)sql");
    sql("home/store/index.db", "DROP TABLE checks");
    put("home/FORMAT", "agents state format 1\n");
    fs::remove(path("home/reserve"));
    fs::remove(path("home/ledger"));
  }
};

TEST_F(FormatUpgrade, CanBeKilledAtEveryStep) {
  const std::string id = checkpoint("shop");
  int kills = 0;
  for (bool killed = true; killed; ++kills) {
    downgrade();
    const auto kill_there = [left = kills](const Step& step) mutable {
      const bool counts = step.kind == Step::Kind::kSync || step.kind == Step::Kind::kRename;
      if (counts && left-- == 0) ::kill(step.process, SIGKILL);
      return 0;
    };
    killed = supervise(*this, "agents log", kill_there).status != 0;
    set_both("1");
    sh("agents gc; agents verify; agents rollback " + id);
    EXPECT_EQ(values() + get("home/FORMAT"), "0 0agents state format 2\n");
  }
  EXPECT_GT(kills, 4);
}

TEST_F(FormatUpgrade, ItsOperationsBecomeStepsThatCanBeReverted) {
  must(resource("shop/db").write("", "INSERT INTO t VALUES (1)"));
  sql("shop.db", "INSERT INTO t VALUES (2)");
  must(resource("shop/db").write("", "INSERT INTO t VALUES (3)"));
  must(resource("shop/db").write("", "INSERT INTO t VALUES (4)"));
  must(workspace().undo("shop"));
  downgrade();
  sh("agents gc; agents verify");
  const std::vector<StepInfo> steps = must(workspace().steps());
  std::vector<std::string> lines;
  lines.reserve(steps.size());
  for (const StepInfo& step : steps) lines.push_back(step.kind + " " + step.summary);
  ASSERT_THAT(lines, ElementsAre("undo t: 1 deleted", "write t: 1 inserted", "write t: 1 inserted",
                                 "outside t: 1 inserted", "write t: 1 inserted"));
  EXPECT_EQ(steps.back().command, "write");
  must(workspace().revert({steps.back().id}));
  EXPECT_EQ(sql("shop.db", "SELECT group_concat(v) FROM t"), "0,2,3\n");
}

TEST_F(FormatUpgrade, WaitsOnAFullDiskAndTheLogCanBeRead) {
  const std::string id = checkpoint("shop");
  downgrade();
  put("inner",
      R"sh(mount -t tmpfs -o size=4m none small; cp -a home small; export AGENTS_HOME=small/home
    cat /dev/zero >small/ballast || agents log; rm small/ballast; agents gc; cat small/home/FORMAT)sh");
  EXPECT_THAT(sh("mkdir small; unshare --map-root-user --mount bash -e inner"),
              AllOf(HasSubstr(id), HasSubstr("format 2")));
}

TEST_F(FormatUpgrade, APackFromBeforeChecksumsIsDecodedOnce) {
  const std::string large = random_bytes(300'000);
  put("src/large", large);
  checkpoint("shop");
  downgrade();
  flip_byte(packs().at(0), 0.5);
  sh("agents run shop -- rm src/large; agents undo shop");
  EXPECT_TRUE(get("src/large") == large);
}

TEST_F(FormatUpgrade, TiesAServerToThePlaceOfItsNewestCheckpoint) {
  const auto ours = make_database("postgres", *this, "ours");
  const auto theirs = make_database("postgres", *this, "theirs");
  put("url", ours->location());
  sh("agents resource add postgres db --connection-string-file url; agents checkpoint db");
  const std::string location = must(workspace().log("db")).at(0).members.at(0).location;
  downgrade();
  // The settings end with the location and seven empty fields, each after a byte of length.
  sql("home/catalog.db",
      fmt::format("UPDATE resources SET settings = substr(settings, 1, length(settings) - {})"
                  " WHERE type = 'postgres'",
                  location.size() + 8));
  put("url", theirs->location());
  EXPECT_THAT(resource("db").write("", "CREATE TABLE t ()"), fails_with(kConflict, location));
  put("url", ours->location());
  must(resource("db").write("", "CREATE TABLE t ()"));
}

}  // namespace
}  // namespace agents::test
