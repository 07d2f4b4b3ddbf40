// A dry run of a restore is refused where the real one is, and in the same words.

#include <unistd.h>

#include "support/other_connection.hpp"
#include "tree/judge.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class DryRestore : public NamespaceTest {
 protected:
  // With times, and without the state folder.
  [[nodiscard]] std::string everything() const {
    return sh(
        "find . -path ./home -prune -o -type f ! -name '*-shm' -printf '%p %T@ ' -exec cksum {} "
        "';' | sort");
  }

  void expect_refused_alike(const std::string& command, const std::string& reason) const {
    const std::string before = everything();
    const std::vector<std::string> checkpoints = ids();
    const Finished dry = run("agents " + command + " --lock-timeout 0.1 --dry-run");
    EXPECT_EQ(dry.status, 1);
    EXPECT_THAT(dry.err, HasSubstr(reason));
    EXPECT_EQ(everything(), before);
    EXPECT_EQ(ids(), checkpoints);
    EXPECT_EQ(run("agents " + command + " --lock-timeout 0.1").err, dry.err);
  }
};

TEST_F(DryRestore, LeavesNoTraceInAnyJournalMode) {
  for (const std::string mode : {"DELETE", "WAL"}) {
    sql("shop.db", "PRAGMA journal_mode = " + mode);
    sql("src/inner.db", "PRAGMA journal_mode = " + mode + "; CREATE TABLE IF NOT EXISTS t (v)");
    const std::string id = checkpoint("shop");
    set_both("'" + mode + "'");
    sql("src/inner.db", "INSERT INTO t VALUES (1)");
    const std::string before = everything();
    const std::uint64_t stored = pack_bytes();
    EXPECT_THAT(must(workspace().rollback(id, {.dry_run = true})).preview.resources, SizeIs(2));
    EXPECT_EQ(everything(), before);
    EXPECT_EQ(pack_bytes(), stored);
  }
}

TEST_F(DryRestore, AWriterHoldsUpARollbackAnUndoAndACommit) {
  const std::string id = checkpoint("shop");
  sh("agents resource write shop/db --data 'UPDATE t SET v = 1';"
     "agents sandbox create shop/db --as try;"
     "agents resource write sandbox/try --data 'UPDATE t SET v = 2'");
  OtherConnection app(*this, "shop.db");
  app.run("BEGIN IMMEDIATE");
  expect_refused_alike("rollback " + id, "cannot roll back 'shop/db'");
  expect_refused_alike("undo shop/db", "cannot undo in 'shop/db'");
  expect_refused_alike("sandbox commit try", "cannot commit to 'shop/db'");
}

TEST_F(DryRestore, SomethingThatCannotBeSavedIsInTheWay) {
  const std::string id = checkpoint("shop");
  sh("rm src/a; mkfifo src/a");
  expect_refused_alike("rollback " + id, "is in the way");
}

TEST_F(DryRestore, AStoredCopyIsDamaged) {
  put("src/large", random_bytes(1'000'000));
  const std::string id = checkpoint("shop");
  sh("rm src/large");
  flip_byte(packs().at(0), 0.5);
  expect_refused_alike("rollback " + id, "--skip-damaged");
}

TEST_F(DryRestore, ThePageSizeCannotChangeBackUnderAnotherConnection) {
  sql("shop.db", "PRAGMA journal_mode = WAL");
  const std::string id = checkpoint("shop");
  sql("shop.db",
      "PRAGMA journal_mode = DELETE; PRAGMA page_size = 8192; VACUUM; PRAGMA journal_mode = WAL");
  must(workspace().rollback(id, {.dry_run = true}));
  OtherConnection app(*this, "shop.db");
  app.run("SELECT * FROM t");
  expect_refused_alike("rollback " + id, "the page size has changed");
  EXPECT_EQ(app.run("SELECT * FROM t"), "0\n");
}

TEST_F(DryRestore, ADamagedDatabaseWithASecondNameIsStillOpen) {
  sql("shop.db", "PRAGMA journal_mode = WAL");
  const std::string id = checkpoint("shop");
  OtherConnection app(*this, "shop.db");
  app.run("SELECT * FROM t");
  sh("ln shop.db twin; echo garbage | dd of=shop.db conv=notrunc");
  expect_refused_alike("rollback " + id, "has the database open");
}

TEST_F(DryRestore, ThisUserMayNotWrite) {
  const Finished story = run_unprivileged(*this, R"sh(
    sqlite3 db 'CREATE TABLE t (v)'; agents resource add sqlite db --path db
    id=$(agents checkpoint db); sqlite3 db 'DROP TABLE t'; chmod 444 db
    agents rollback $id --dry-run 2>dry || agents rollback $id 2>real || cmp dry real; cat dry)sh");
  EXPECT_EQ(story.status, 0) << story.err;
  EXPECT_THAT(story.out, HasSubstr("cannot roll back 'local/db'"));
}

TEST_F(DryRestore, AStickyFolderHoldsAnotherUsersFile) {
  ASSERT_EQ(::geteuid(), 0) << "only root can give a file to another user";
  sh("mkdir -p user/t; chmod 1777 user/t");
  const std::string id =
      run_unprivileged(*this, "agents resource add directory t --path t; agents checkpoint t").out;
  put("user/t/theirs", "1");
  const Finished story = run_unprivileged(*this, "id=" + id + R"sh(
    agents rollback $id --dry-run 2>dry || agents rollback $id 2>real || cmp dry real; cat dry)sh");
  EXPECT_EQ(story.status, 0) << story.err;
  EXPECT_THAT(story.out, AllOf(HasSubstr("cannot replace"), HasSubstr("nothing was changed")));
}

}  // namespace
}  // namespace agents::test
