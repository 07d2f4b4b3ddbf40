// Folders in which other programs keep working.

#include "base/os/file.hpp"
#include "support/database.hpp"
#include "support/other_connection.hpp"
#include "tree/project.hpp"

namespace agents::test {
namespace {

class AppendsOnRestore final : public Progress {
 public:
  explicit AppendsOnRestore(const World& world) : world_(world) {}

  void begin(std::string_view label, std::uint64_t /*expected_bytes*/) override {
    if (label.starts_with("Restoring")) world_.sh("echo meanwhile >>src/main.c");
  }
  void advance(std::uint64_t /*bytes*/) override {}

 private:
  const World& world_;
};

using LiveTree = ProjectTest;

TEST_F(LiveTree, AProgramThatHoldsAFileWritesOnIntoTheRestoredOne) {
  const std::string id = checkpoint("shop");
  const File log = must(File::open(path("src/main.c"), O_WRONLY | O_APPEND));
  must(log.write("taken back\n"));
  EXPECT_THAT(must(workspace().rollback(id)).warnings, IsEmpty());
  must(log.write("later\n"));
  EXPECT_EQ(get("src/main.c"), "one\ntwo\nthree\nlater\n");
  put("src/main.c", "short");
  rollback(id);
  must(log.write("again\n"));
  EXPECT_EQ(get("src/main.c"), "one\ntwo\nthree\nagain\n");
}

TEST_F(LiveTree, AReaderKeepsTheFileThatItOpened) {
  const std::string id = checkpoint("shop");
  put("src/main.c", "running");
  const File script = must(File::open(path("src/main.c"), O_RDONLY));
  rollback(id);
  std::string bytes(7, '\0');
  must(script.read_at(0, bytes));
  EXPECT_EQ(bytes, "running");
}

TEST_F(LiveTree, ANewFileThatIsBeingWrittenStaysUntilItIsClosed) {
  const std::string id = checkpoint("shop");
  sh("mkdir src/logs; touch src/logs/old");
  File log = must(File::open(path("src/logs/new"), O_WRONLY | O_CREAT));
  EXPECT_THAT(must(workspace().rollback(id)).warnings,
              ElementsAre(AllOf(HasSubstr("not removed"), HasSubstr("'logs/new'"))));
  EXPECT_EQ(sh("ls src/logs"), "new\n");
  log = File();
  rollback(id);
  EXPECT_FALSE(exists("src/logs"));
}

TEST_F(LiveTree, ANewDatabaseStaysUntilItsProgramHasClosedIt) {
  const std::string id = checkpoint("shop");
  for (const std::string mode : {"wal", "delete"}) {
    sql("src/app.db", "PRAGMA journal_mode = " + mode + "; CREATE TABLE t (x)");
    {
      OtherConnection app(*this, "src/app.db");
      app.run("INSERT INTO t VALUES (1)");
      EXPECT_THAT(must(workspace().rollback(id)).warnings,
                  ElementsAre(AllOf(HasSubstr("not removed"), HasSubstr("'app.db'"))));
      app.run("INSERT INTO t VALUES (2)");
    }
    EXPECT_EQ(sql("src/app.db", "SELECT x FROM t"), "1\n2\n") << mode;
    rollback(id);
    EXPECT_EQ(sh("ls src"), "lib\nmain.c\n") << mode;
  }
}

TEST_F(LiveTree, WhatIsAppendedAfterTheCaptureStays) {
  const std::string id = checkpoint("shop");
  sh("echo taken back >>src/main.c");
  AppendsOnRestore writer(*this);
  must(workspace().rollback(id, {}, {{}, &writer}));
  EXPECT_EQ(get("src/main.c"), "one\ntwo\nthree\nmeanwhile\n");
}

TEST_F(LiveTree, EveryRollbackEndsBesideGrowingLogsAndLiveDatabases) {
  const std::string out = sh(R"sh(
    for mode in wal delete; do sqlite3 src/$mode.db "PRAGMA journal_mode = $mode; CREATE TABLE t (x); CREATE TABLE kept AS SELECT 1" >/dev/null; done
    touch src/held.log src/reopened.log going; trap 'rm -f going; wait' EXIT
    (exec >>src/held.log; while [[ -e going ]]; do echo line; echo line >>src/reopened.log; sleep 0.005; done; echo end) &
    for mode in wal delete; do
      while [[ -e going ]]; do echo 'INSERT INTO t VALUES (1);'; sleep 0.02; done |
        sqlite3 -cmd '.timeout 60000' -cmd 'PRAGMA synchronous = OFF' src/$mode.db 2>>errors &
    done
    id=$(agents checkpoint shop --lock-timeout 60)
    for i in {1..6}; do
      echo edit >src/main.c
      for mode in wal delete; do sqlite3 -cmd '.timeout 60000' src/$mode.db 'DELETE FROM kept'; done
      agents rollback $id --lock-timeout 60 >&2
    done
    rm going; wait; cat errors; head -1 src/main.c; uniq src/held.log; uniq src/reopened.log
    for mode in wal delete; do sqlite3 src/$mode.db 'PRAGMA integrity_check; SELECT * FROM kept'; done)sh");
  EXPECT_EQ(out, "one\nline\nend\nline\nok\n1\nok\n1\n");
}

TEST_F(LiveTree, ADatabaseThatStaysLockedIsNamedAndTheRestIsCovered) {
  const auto notebook = make_database("duckdb", *this, "notes");
  notebook->sql("CREATE TABLE t AS SELECT 1 AS x");
  add("directory", "all/here", ".");
  const std::string closed = checkpoint("all");
  {
    OtherConnection open(*this, *notebook);
    open.run("INSERT INTO t VALUES (2)");
    const CheckpointResult saved = must(workspace().checkpoint({"all"}));
    EXPECT_THAT(saved.warnings, ElementsAre(HasSubstr("keeps locked): 'notes'")));
    for (const std::string& id : {saved.checkpoint_id, closed}) {
      put("src/main.c", "edit");
      EXPECT_THAT(must(workspace().rollback(id)).warnings,
                  Contains(HasSubstr("'notes' was not restored")).Times(id == closed ? 1 : 0));
      EXPECT_EQ(get("src/main.c"), "one\ntwo\nthree\n");
    }
    EXPECT_THAT(resource("all/here").remove("notes"), fails_with(kBusy, "could not be undone"));
  }
  EXPECT_EQ(notebook->sql("SELECT count(*) FROM t"), "2\n");
  rollback(closed);
  EXPECT_EQ(notebook->sql("SELECT count(*) FROM t"), "1\n");
}

TEST_F(LiveTree, AWriteThroughAMappingIsSeenOnTmpfsAndOverlayfs) {
  put("mapping.py", R"py(
import mmap, subprocess, time
def agents(*words): return subprocess.run(["agents", *words], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
folders = ["disk", "memory", "overlay", "overlay-in-memory"]
maps = []
for folder in folders:
    with open(folder + "/file", "w+b", buffering=0) as file:
        file.write(b"...")
        maps.append(mmap.mmap(file.fileno(), 0))
    maps[-1][0:1] = b"a"
    agents("resource", "add", "directory", "m/" + folder, "--path", folder)
time.sleep(2.1)
first = agents("checkpoint", "m")
for each in maps: each[1:2] = b"b"
print(agents("diff", first).count("+ab."))
agents("rollback", first)
print(*(each[:].decode() for each in maps))
)py");
  EXPECT_EQ(sh(R"(unshare -rm bash -ec 'mkdir disk memory overlay overlay-in-memory low up work ram
    mount -t tmpfs none memory; mount -t tmpfs none ram; mkdir ram/up ram/work
    mount -t overlay none -o lowerdir=low,upperdir=up,workdir=work overlay
    mount -t overlay none -o lowerdir=low,upperdir=ram/up,workdir=ram/work overlay-in-memory
    python3 mapping.py')"),
            "4\na.. a.. a.. a..\n");
}

}  // namespace
}  // namespace agents::test
