#include <fmt/core.h>
#include <sys/mman.h>

#include <thread>

#include "base/os/file.hpp"
#include "support/other_connection.hpp"
#include "tree/project.hpp"

namespace agents::test {
namespace {

// Stamps are trusted only once they are two seconds old.
void let_stamps_settle() {
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
}

class TreeRollback : public ProjectTest {
 protected:
  void expect_round_trip(const std::string& damage) {
    SCOPED_TRACE(damage);
    const std::string before = state();
    const std::string id = checkpoint("shop");
    sh("cd src\n" + damage);
    const std::string after = state();
    rollback(id);
    ASSERT_EQ(state(), before);
    must(workspace().undo("shop"));
    ASSERT_EQ(state(), after);
  }
};

TEST_F(TreeRollback, BringsBackWhatGitWouldLose) {
  sh(R"sh(cd src; git init -q; echo .env >.gitignore; echo KEY=1 >.env; chmod 600 .env; mkdir empty; ln -s nowhere dangling
          git init -q vendor; echo nested >vendor/file; printf 'a\r\nb\r\n' >crlf; chmod 2750 lib; touch nothing
          for name in $'new\nline' $'\xff\xfe' ' -rf *' é日本 $(printf 'x%.0s' {1..255}); do echo x >"./$name"; done)sh");
  put("src/large", random_bytes(700'000));
  expect_round_trip("find . -mindepth 1 -delete");
}

TEST_F(TreeRollback, PreviewsARemovalAndUndoBringsTheFileBack) {
  const std::string id = checkpoint("shop");
  put("src/out/r.csv", "results");
  const RollbackResult preview = must(workspace().rollback(id, {.dry_run = true}));
  EXPECT_THAT(paths_in(preview.preview.resources.at(0)),
              ElementsAre("removed out", "removed out/r.csv"));
  EXPECT_TRUE(exists("src/out/r.csv"));
  EXPECT_THAT(must(workspace().log()), SizeIs(1));
  rollback(id);
  EXPECT_FALSE(exists("src/out"));
  must(workspace().undo("shop"));
  EXPECT_EQ(get("src/out/r.csv"), "results");
}

TEST_F(TreeRollback, NeverWritesThroughALink) {
  put("outside/util.c", "precious");
  sh("chmod 640 outside/util.c");
  const std::string outside = listing("outside");
  expect_round_trip("rm -r lib main.c; ln -s ../outside lib; ln -s ../outside/util.c main.c");
  EXPECT_EQ(listing("outside"), outside);
}

TEST_F(TreeRollback, SparesWhatIsExcludedThenOrNow) {
  put("src/data/old", "old");
  put("src/cache/old", "old");
  exclude({"data/"});
  const std::string id = checkpoint("shop");
  exclude({"cache", "*.log"});
  sh("cd src; echo new | tee data/new cache/old main.c; rm data/old; mkdir run; echo x | tee "
     "run/a.log run/pid");
  EXPECT_THAT(paths_in(changes_since(id)),
              ElementsAre("modified main.c", "added run", "added run/pid"));
  rollback(id);
  EXPECT_EQ(sh("cd src; grep -r . data cache run main.c"),
            "data/new:new\ncache/old:new\nrun/a.log:x\nmain.c:one\nmain.c:two\nmain.c:three\n");
}

TEST_F(TreeRollback, AnExcludedFolderDoesNotHideTheFileThatItReplaced) {
  exclude({"main.c/"});
  const std::string id = checkpoint("shop");
  sh("rm src/main.c; mkdir src/main.c");
  EXPECT_THAT(paths_in(changes_since(id)), ElementsAre("modified main.c"));
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "in the way"));
}

TEST_F(TreeRollback, NeverWritesThroughAHardLink) {
  sql("src/a.db", "CREATE TABLE inside (x)");
  sql("b.db", "CREATE TABLE outside (x)");
  sh("cp src/main.c src/twin; chmod 755 src/twin");
  const std::string outside = get("b.db");
  const std::string before = state();
  const std::string id = checkpoint("shop");
  sh("cd src; ln -f main.c twin; ln -f ../b.db a.db; ln a.db c.db");
  rollback(id);
  EXPECT_EQ(state(), before);
  EXPECT_TRUE(get("b.db") == outside);
}

TEST_F(TreeRollback, NamesWhatItCannotCaptureAndNeverDeletesIt) {
  sh("cd src; mkfifo pipe");
  const CheckpointResult saved = must(src().create_checkpoint());
  EXPECT_THAT(saved.warnings,
              ElementsAre(HasSubstr("not captured (a socket, pipe or device): 'pipe'")));
  sh("cd src; rm pipe; echo file >pipe; mkdir new; mkfifo new/pipe");
  rollback(saved.checkpoint_id);
  EXPECT_EQ(get("src/pipe"), "file\n");
  EXPECT_TRUE(exists("src/new/pipe"));

  sh("cd src; rm -r lib main.c; mkfifo main.c");
  EXPECT_THAT(workspace().rollback(saved.checkpoint_id),
              fails_with(kConflict, "main.c' is in the way"));
  EXPECT_FALSE(exists("src/lib"));
}

TEST_F(TreeRollback, WorksForAUserWhoIsNotRoot) {
  put("story", R"sh(
    export AGENTS_HOME=$PWD/state; mkdir -p t/ro; echo a >t/ro/a; echo s >t/secret; chmod 555 t/ro; chmod 0 t/secret
    sqlite3 t/db 'CREATE TABLE a (x)'; ./agents resource add directory t --path t
    id=$(./agents checkpoint t); sqlite3 t/db 'DROP TABLE a'; chmod 444 t/db
    chmod 755 t/ro; echo b >t/ro/a; mkdir t/ro/new; echo c >t/ro/new/c; chmod 555 t/ro t/ro/new
    ./agents rollback $id >/dev/null; stat -c '%a %n' t/* t/ro/*; cat t/ro/a; sqlite3 t/db .tables)sh");
  const Finished story = run(R"sh(mkdir user; cp "$(command -v agents)" user; cd user
    if ((EUID == 0)); then chown nobody .; as='setpriv --reuid=nobody --regid=nogroup --clear-groups'; fi
    umask 022; $as bash -e ../story)sh");
  EXPECT_EQ(story.out, "644 t/db\n555 t/ro\n0 t/secret\n644 t/ro/a\na\na\n") << story.err;
  EXPECT_THAT(story.err, HasSubstr("not captured (no permission to read): 'secret'"));
}

TEST_F(TreeRollback, ADeletedFileGetsItsTimeBackAndAReplacedOneLooksNew) {
  sh("touch -d @1000000000 src/main.c src/lib/util.c");
  const std::string id = checkpoint("shop");
  sh("rm src/main.c; echo edit >src/lib/util.c");
  rollback(id);
  EXPECT_EQ(sh("stat -c %Y src/main.c; find src -type f -mmin -10"),
            "1000000000\nsrc/lib/util.c\n");
}

TEST_F(TreeRollback, HandlesAHugeFolderInPages) {
  sh("cd src/lib; seq 5000 | xargs touch");
  const CheckpointResult first = must(src().create_checkpoint());
  put("src/lib/2500a", "new");
  EXPECT_LT(must(src().create_checkpoint()).stored_bytes, first.stored_bytes / 3);
  expect_round_trip("rm lib/1*; echo x >lib/4999");
}

using TreeStamps = ProjectTest;

TEST_F(TreeStamps, FiftyCheckpointsOfAnUnchangedTreeStoreOneCopy) {
  for (unsigned i = 0; i < 20; ++i) put(fmt::format("src/{}", i), random_bytes(5'000'000, i));
  for (int i = 0; i < 50; ++i) checkpoint("shop");
  EXPECT_LT(pack_bytes(), 101'000'000);
}

TEST_F(TreeStamps, AnUnchangedFileIsNotReadButAnEditThatHidesItsTimeIs) {
  put("src/large", random_bytes(20'000'000));
  let_stamps_settle();
  const std::string id = checkpoint("shop");
  let_stamps_settle();
  checkpoint("shop");  // The store reads a new pack to check it, until its stamp can be trusted.
  const auto bytes_read = [&] { return std::stoull(get("/proc/self/io").substr(sizeof "rchar:")); };
  const auto before = bytes_read();
  checkpoint("shop");
  EXPECT_LT(bytes_read() - before, 2'000'000);
  sh("cd src; touch -r main.c ../stamp; printf ONE | dd of=main.c conv=notrunc; touch -r ../stamp "
     "main.c");
  EXPECT_THAT(paths_in(changes_since(id)), ElementsAre("modified main.c"));
}

TEST_F(TreeStamps, AWriteThroughAMappingIsSavedBeforeARollbackReplacesIt) {
  const std::string id = checkpoint("shop");
  const File file = must(File::open(path("src/main.c"), O_RDWR));
  auto* mapped = static_cast<char*>(
      ::mmap(nullptr, 3, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0));
  mapped[0] = 'O';
  let_stamps_settle();
  checkpoint("shop");
  mapped[1] = 'N';  // On tmpfs no time moves.
  const std::string rehashed =
      must(workspace().checkpoint({"shop"}, {.rehash = true})).checkpoint_id;
  mapped[2] = 'E';
  ::munmap(mapped, 3);
  rollback(rollback(id));
  EXPECT_THAT(get("src/main.c"), StartsWith("ONE"));
  rollback(rehashed);
  EXPECT_THAT(get("src/main.c"), StartsWith("ONe"));
}

class SqliteInTree : public ProjectTest {
 protected:
  SqliteInTree() {
    sql("src/app.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (1);");
  }
};

TEST_F(SqliteInTree, IsRestoredAsADatabaseBesideALiveWriter) {
  OtherConnection app(*this, "src/app.db");
  app.run("INSERT INTO t VALUES (2)");
  const std::string id = checkpoint("shop");
  app.run("DELETE FROM t WHERE x = 2");
  const ResourceChanges changes = changes_since(id);
  ASSERT_THAT(paths_in(changes), ElementsAre("modified app.db"));
  EXPECT_EQ(changes.files[0].database.tables.at(0).deleted, 1);
  rollback(id);
  EXPECT_EQ(app.run("SELECT x FROM t"), "1\n2\n");

  app.run("DELETE FROM t; BEGIN IMMEDIATE");
  put("src/main.c", "edited");
  EXPECT_THAT(workspace().rollback(id), fails_with(kBusy, "nothing was changed"));
  EXPECT_EQ(get("src/main.c"), "edited");
}

TEST_F(SqliteInTree, ComesBackByteForByteFromWhateverTookItsPlace) {
  sh("chmod 640 src/app.db");
  const std::string before = state();
  const std::string id = checkpoint("shop");
  for (const char* damage : {"rm app.db", "echo junk | tee app.db app.db-wal",
                             "rm app.db; mkdir app.db", "mv app.db lib"}) {
    sh(std::string("cd src; ") + damage);
    const std::string damaged = state();
    rollback(id);
    EXPECT_EQ(state(), before) << damage;
    must(workspace().undo("shop"));
    EXPECT_EQ(state(), damaged) << damage;
    rollback(id);
  }
}

TEST_F(SqliteInTree, KeepsItsWalWhenItIsExcluded) {
  exclude({"*.db"});
  const std::string id = checkpoint("shop");
  sql("src/app.db", ".dbconfig no_ckpt_on_close on\nINSERT INTO t VALUES (2);");
  rollback(id);
  EXPECT_EQ(sql("src/app.db", "SELECT count(*) FROM t"), "2\n");
}

TEST_F(SqliteInTree, DoesNotCostAWalThatNoCheckpointHolds) {
  exclude({"*-wal"});
  const std::string id = checkpoint("shop");
  sql("src/app.db", ".dbconfig no_ckpt_on_close on\nINSERT INTO t VALUES (2);");
  sh("rm src/app.db");
  EXPECT_THAT(workspace().rollback(id), fails_with(kConflict, "app.db-wal' is in the way"));
  EXPECT_TRUE(exists("src/app.db-wal"));
}

TEST_F(SqliteInTree, DoesNotCostAFileThatOnlyHasAJournalsName) {
  put("src/app.db-journal", "Dear diary");
  EXPECT_THAT(must(src().create_checkpoint()).warnings,
              ElementsAre(HasSubstr("kept as plain bytes")));
  EXPECT_EQ(get("src/app.db-journal"), "Dear diary");
}

TEST_F(SqliteInTree, IsNamedIfItLiesTooDeepForSqlite) {
  sh("name=$(printf 'd%.0s' {1..200}); mkdir -p src/$name/$name/$name; mv src/app.db "
     "src/$name/$name/$name");
  const std::string before = state();
  const CheckpointResult saved = must(src().create_checkpoint());
  EXPECT_THAT(saved.warnings, ElementsAre(HasSubstr("kept as plain bytes")));
  sh("rm -r src");
  rollback(saved.checkpoint_id);
  EXPECT_EQ(state(), before);
}

TEST_F(SqliteInTree, AWalkKeepsTheLocksOfThisProcess) {
  sql("src/app.db", "PRAGMA journal_mode = DELETE;");
  add("sqlite", "other/db", "src/app.db");
  const auto sandbox = must(resource("other/db").create_sandbox());
  checkpoint("shop");
  must(src().read("app.db"));
  EXPECT_THAT(OtherConnection(*this, "src/app.db").run("BEGIN IMMEDIATE"), HasSubstr("locked"));
}

}  // namespace
}  // namespace agents::test
