// Sandboxes and dry runs of folders and files.

#include "base/text.hpp"
#include "tree/project.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

class TreeSandbox : public ProjectTest {
 protected:
  void create() { box = must(workspace().create_sandbox("shop/src", "try")).address; }

  // Other programs work in the sandbox and in the original.
  void change(const std::string& in_sandbox, const std::string& in_original = ":") const {
    sh("(cd " + shell_word(box) + "; " + in_sandbox + "); cd src; " + in_original);
  }

  std::string box;
};

TEST_F(TreeSandbox, IsAnExactAndSeparateCopy) {
  sh("cd src; chmod 750 lib; chmod 755 main.c; ln -s lib/util.c link; mkdir empty");
  sql("src/app.db", "PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT 1 AS v;");
  const std::string before = state();
  create();
  EXPECT_EQ(dump(box + "/app.db"), dump("src/app.db"));
  sh("diff -r -x app.db src " + shell_word(box));
  change("echo more >>link; sqlite3 app.db 'DELETE FROM t'");
  EXPECT_EQ(state(), before);
  EXPECT_THAT(paths_in(must(workspace().diff_sandbox("try")).resources.at(0)),
              ElementsAre("modified app.db", "modified lib/util.c"));
  must(workspace().commit_sandbox("try"));
  EXPECT_EQ(sql("src/app.db", "SELECT count(*) FROM t") + get("src/link"), "0\nutil\nmore\n");
}

TEST_F(TreeSandbox, ChangesAtDifferentPathsMerge) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"echo a >main.c", "echo b >lib/util.c"},
      {"echo a >lib/a", "echo b >lib/b; chmod 700 lib"},
      {"chmod 700 lib", "rm lib/util.c"},
      {"mkdir -p new; echo a >new/a", "mkdir -p new; echo b >new/b"},
      {"echo same >main.c; touch a", "echo same >main.c"},
      {"rm -rf lib", "rm -f lib/util.c"},
      {"echo a >main.c", "chmod +x main.c"},
      {"sed -i 1d main.c", "echo four >>main.c"},
      {"rm lib/util.c; rmdir --ignore-fail-on-non-empty lib", "echo b >lib/new"},
      {"rm main.c; mkdir main.c; ln -s .. main.c/up", "mv lib lib.old"},
      {"echo a >lib/a", "echo b >lib-b; echo c >lib.c; echo d >lib/d"}};
  const std::string start = checkpoint("shop");
  for (const auto& [ours, theirs] : cases) {
    SCOPED_TRACE(join({ours, theirs}, " | "));
    create();
    change(ours, theirs);
    const std::string before = state();
    sh("rm -rf expected; cp -a src expected; cd expected; " + ours);
    must(workspace().commit_sandbox("try"));
    EXPECT_EQ(state(), listing("expected"));
    must(workspace().undo("shop"));
    EXPECT_EQ(state(), before);
    rollback(start);
  }
}

TEST_F(TreeSandbox, ChangesAtTheSamePathConflict) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"echo a >main.c", "echo b >main.c", "main.c"},
      {"rm main.c", "echo b >main.c", "main.c"},
      {"echo a >main.c", "rm main.c", "main.c"},
      {"echo a >new", "echo b >new", "new"},
      {"rm -r lib", "echo b >lib/util.c", "lib/util.c"},
      {"echo a >lib/new", "rm -r lib", "lib/new"},
      {"chmod 700 lib", "chmod 750 lib", "lib"}};
  const std::string start = checkpoint("shop");
  for (const auto& [ours, theirs, shown] : cases) {
    SCOPED_TRACE(join({ours, theirs}, " | "));
    create();
    change(ours + "; touch ours", theirs + "; touch theirs");
    const std::string before = state();
    EXPECT_THAT(workspace().commit_sandbox("try"), fails_with(kConflict, "1 conflict"));
    EXPECT_EQ(state(), before);
    EXPECT_THAT(must(workspace().commit_sandbox("try", {.dry_run = true})).conflicts.listed,
                ElementsAre(testing::Field(&Conflict::object, shown)));
    must(workspace().discard_sandbox("try"));
    rollback(start);
  }
}

TEST_F(TreeSandbox, GitStatusInTheOriginalIsNoConflict) {
  sh("cd src; git init -q; git add .; git commit -qm first");
  create();
  const std::string index = get("src/.git/index");
  change("echo a >main.c; git commit -qam second", "touch -d 2001-01-01 lib/*; git status");
  ASSERT_NE(get("src/.git/index"), index);
  must(workspace().commit_sandbox("try"));
  EXPECT_EQ(sh("cd src; git fsck --strict; git status --short; git log --format=%s"),
            "second\nfirst\n");
}

TEST_F(TreeSandbox, WhatWasStagedInTheOriginalIsAChange) {
  for (const std::string version : {"3", "4"}) {
    sh("version=" + version + R"(
       cd src; rm -rf .git; git init -q; git add .; git commit -qm first
       touch lib/u$version; git add -N lib; git update-index --index-version $version)");
    create();
    change("touch -d 2001-01-01 main.c; git status");
    EXPECT_TRUE(
        must(workspace().diff_sandbox("try")).resources.at(0).repositories.at(0).index_only);
    change("echo a >>main.c; git commit -qm second main.c", "git rm -q --cached lib/util.c");
    EXPECT_THAT(conflicts_in(workspace().commit_sandbox("try")),
                Contains(StartsWith(".git/index:")));
    must(workspace().discard_sandbox("try"));
  }
}

TEST_F(TreeSandbox, StaysWhileALinkOrAnotherSandboxNeedsIt) {
  create();
  must(workspace().create_sandbox("sandbox/try", "inner"));
  EXPECT_THAT(must(workspace().commit_sandbox("try")).warnings,
              ElementsAre(HasSubstr("'sandbox/inner' was made from it")));
  must(workspace().discard_sandbox("inner"));
  change("ln -s $PWD/main.c link");
  EXPECT_THAT(must(workspace().commit_sandbox("try")).warnings,
              ElementsAre(HasSubstr("still lead into it: 'link'")));
  EXPECT_EQ(get("src/link"), get("src/main.c"));
}

TEST_F(TreeSandbox, WhatIsLeftOutIsNeitherCopiedNorLost) {
  put("src/build/old.o", "old");
  exclude({"build/"});
  const SandboxInfo info = must(workspace().create_sandbox("shop/src", "try"));
  box = info.address;
  EXPECT_THAT(info.warnings, ElementsAre(HasSubstr("not copied: build/")));
  change("test ! -e build; mkdir build; echo new >build/new.o; echo a >main.c");
  const CommitResult result = must(workspace().commit_sandbox("try"));
  EXPECT_EQ(get("src/main.c") + sh("ls src/build"), "a\nold.o\n");
  EXPECT_FALSE(result.discarded);
  EXPECT_THAT(result.warnings, Contains(HasSubstr("'build' is left out")));
  EXPECT_EQ(get(box + "/build/new.o"), "new\n");
}

TEST_F(TreeSandbox, ACommitSparesAReadOnlyResourceInside) {
  add("directory", "other/lib", "src/lib");
  set_read_only("other/lib");
  create();
  change("mkdir lib; echo a >lib/util.c; touch new");
  EXPECT_FALSE(must(workspace().commit_sandbox("try")).discarded);
  EXPECT_EQ(get("src/lib/util.c"), "util\n");
  EXPECT_TRUE(exists("src/new"));
}

TEST_F(TreeSandbox, NamesTheWaysOut) {
  sh("cd src; ln -s $PWD/main.c absolute; ln -s main.c inside; echo gitdir: /elsewhere >lib/.git");
  EXPECT_THAT(must(workspace().create_sandbox("shop/src")).warnings,
              Contains(testing::EndsWith("through: 'absolute', 'lib/.git'")));
}

TEST_F(TreeSandbox, AFileResourceConflictsUnderItsName) {
  add("file", "one/file", "src/main.c");
  put(must(workspace().create_sandbox("one/file")).address, "ours");
  put("src/main.c", "theirs");
  EXPECT_THAT(workspace().commit_sandbox("file"), fails_with(kConflict, "'main.c' in 'one/file'"));
  put("src/main.c", "one\ntwo\nthree\n");
  EXPECT_TRUE(must(workspace().commit_sandbox("file")).discarded);
  EXPECT_EQ(get("src/main.c"), "ours");
}

// Here every reflink succeeds and copies nothing, as if each file had changed meanwhile.
TEST_F(TreeSandbox, UsesReflinksAndTrustsNone) {
  sql("src/app.db", "CREATE TABLE t AS SELECT 1 AS v;");
  sh("strace -f -y -o trace -e trace=ioctl -e inject=ioctl:retval=0 agents sandbox create shop/src "
     "--as try");
  EXPECT_EQ(sh(R"(grep FICLONE trace | grep -oP 'sandboxes/\w+/src/\K[^>]+' | sort)"),
            "app.db\nlib/util.c\nmain.c\n");
  box = must(workspace().find_resource("sandbox/try")).address;
  EXPECT_EQ(dump(box + "/app.db"), dump("src/app.db"));
  sh("rm src/app.db " + shell_word(box + "/app.db"));
  EXPECT_EQ(listing(box), state());
}

using TreeDryRun = ProjectTest;

TEST_F(TreeDryRun, ShowsWhatTheRealChangeDoes) {
  sh("chmod 751 src/main.c; ln -s lib/util.c src/link");
  const std::string start = checkpoint("shop");
  const std::string before = state();
  for (const std::string change :
       {"write shop/src main.c --data one", "write shop/src a/b/c --data new",
        "write shop/src link --data followed", "delete shop/src lib", "delete shop/src link",
        "delete shop/src absent"}) {
    const std::string preview = sh("agents resource " + change + " --dry-run | tail -n +2");
    EXPECT_EQ(state(), before) << change;
    sh("agents resource " + change);
    EXPECT_EQ(preview, sh("agents diff shop | tail -n +2")) << change;
    rollback(start);
  }
}

TEST_F(TreeDryRun, IsRefusedWhereTheRealChangeIs) {
  const WriteOptions dry{.dry_run = true};
  put("src/build/x", "x");
  exclude({"build/"});
  for (const char* bad : {"lib", "", "../out", "main.c/below", "build/x"}) {
    EXPECT_FALSE(src().write(bad, "x", dry).has_value()) << bad;
    EXPECT_FALSE(src().write(bad, "x").has_value()) << bad;
  }
  EXPECT_THAT(src().remove("build", dry), fails_with(kConflict, "left out"));
  set_read_only("shop/src");
  EXPECT_THAT(src().remove("lib", dry), fails_with(kReadOnly));
}

}  // namespace
}  // namespace agents::test
