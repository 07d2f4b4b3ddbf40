#include "base/text.hpp"
#include "workspace/shop.hpp"

namespace agents::test {
namespace {

class Terminal : public NamespaceTest {
 protected:
  // What a terminal would receive while the user types `keys`.
  [[nodiscard]] std::string screen(const std::string& command, const std::string& keys = {}) const {
    put("../keys", keys);
    return run("unset NO_COLOR; TERM=xterm SHELL=/bin/bash script -qec " + shell_word(command) +
               " /dev/null <../keys")
        .out;
  }
};

TEST_F(Terminal, HasColourUnlessToldOtherwise) {
  checkpoint("shop");
  set_both("1");
  EXPECT_THAT(screen("agents diff shop"), HasSubstr("\x1b[32m+1\x1b[0m"));
  EXPECT_THAT(screen("NO_COLOR=1 agents diff shop"),
              AllOf(HasSubstr("+1"), Not(HasSubstr("\x1b"))));
}

TEST_F(Terminal, DataStaysText) {
  const std::string escape = "\x1b]0;title\x07";
  checkpoint("shop");
  sql("shop.db",
      "UPDATE t SET v = '" + escape + "'; CREATE TABLE \"" + escape + "\" (\"" + escape + "\");");
  put("src/" + escape, escape);
  for (const std::string command :
       {"diff shop", "diff shop --json", "resource query shop/db 'SELECT * FROM t'",
        "resource query shop/db 'SELECT * FROM t' --format csv", "resource ls shop/src",
        "resource read shop/src $(ls src | grep title)", "resource read shop/db",
        "resource describe shop/db", "resource describe shop/db --format mermaid",
        "resource show $(ls src | grep title)"}) {
    EXPECT_THAT(screen("NO_COLOR=1 agents " + command),
                AllOf(HasSubstr("]0;title"), Not(HasSubstr("\x1b"))))
        << command;
  }
}

TEST_F(Terminal, ARollbackShowsItsPreviewAndAsks) {
  const std::string command = "agents rollback " + checkpoint("shop");
  set_both("1");
  EXPECT_THAT(screen(command, "\n"), AllOf(HasSubstr("1 row updated"), HasSubstr("[y/N]"),
                                           HasSubstr("nothing was changed")));
  EXPECT_EQ(values(), "1 1");
  EXPECT_THAT(screen(command, "y\n"), HasSubstr("Rolled back"));
  EXPECT_EQ(values(), "0 0");
  EXPECT_THAT(screen("agents undo shop --yes"), Not(HasSubstr("[y/N]")));
  EXPECT_EQ(values(), "1 1");
}

TEST_F(Terminal, ARevertShowsItsPreviewAndAsks) {
  sh("agents run shop -- sh -c 'printf 1 >src/a'");
  EXPECT_THAT(screen("agents revert last", "\n"),
              AllOf(HasSubstr("1 file modified"), HasSubstr("while it ran"), HasSubstr("[y/N]")));
  EXPECT_EQ(values(), "0 1");
  EXPECT_THAT(screen("agents revert last", "y\n"), HasSubstr("Reverted step"));
  EXPECT_EQ(values(), "0 0");
}

TEST_F(Terminal, StepsAndConflictsStayText) {
  put("../make.sql", "CREATE TABLE \"\x1b]0;title\" (k PRIMARY KEY, \"\x1b\");");
  put("../set",
      R"sh(sqlite3 shop.db "REPLACE INTO \"$(printf '\33]0;title')\" VALUES (char(27), char(27) || $1)")sh");
  sh("sqlite3 shop.db <../make.sql; sh ../set 1; export AGENTS_SESSION=$(printf '\\33');"
     "agents run shop -- sh ../set 2 $AGENTS_SESSION; sh ../set 3");
  for (const std::string command : {"steps", "show last --full", "show last --sql", "revert last",
                                    "revert last --on-conflict skip --dry-run"}) {
    EXPECT_THAT(screen("NO_COLOR=1 agents " + command),
                AllOf(HasSubstr("]0;title"), Not(HasSubstr("\x1b"))))
        << command;
  }
}

TEST_F(Terminal, ACommitShowsItsPreviewAndAsks) {
  put(must(workspace().create_sandbox("shop/src")).address + "/a", "1");
  EXPECT_THAT(screen("agents sandbox commit src", "\n"),
              AllOf(HasSubstr("1 file modified"), HasSubstr("nothing was changed")));
  EXPECT_EQ(values(), "0 0");
  EXPECT_THAT(screen("agents sandbox commit src", "y\n"), HasSubstr("Committed"));
  EXPECT_EQ(values(), "0 1");
}

TEST_F(Terminal, ARunPassesItThroughAndCtrlCRollsBack) {
  put("ask", "test -t 0 -a -t 1 -a -t 2 && read -r word && printf %s $word >src/a && sleep 200");
  const std::string shown =
      run("(echo typed; until grep -q typed src/a; do sleep 0.05; done; printf '\\3') | "
          "SHELL=/bin/bash script -qec 'trap : INT; env --default-signal=INT "
          "agents run shop --rollback-on-failure -- sh ask' /dev/null")
          .out;
  EXPECT_THAT(shown, HasSubstr("ended by SIGINT, so its changes were rolled back"));
  EXPECT_EQ(values(), "0 0");
}

TEST_F(Terminal, LongWorkShowsProgressThereAndNowhereElse) {
  checkpoint("shop");
  // The database must be read again, and stays locked for a second, which makes the work long.
  const std::string slow =
      "touch shop.db; sqlite3 shop.db 'BEGIN EXCLUSIVE' '.system touch locked; sleep 1' & "
      "until rm locked 2>/dev/null; do sleep 0.01; done; agents checkpoint shop; wait";
  EXPECT_THAT(screen(slow), HasSubstr("Reading shop/db [########################] 100%"));
  EXPECT_THAT(run(slow).err, StartsWith("Checkpointed"));
}

}  // namespace
}  // namespace agents::test
