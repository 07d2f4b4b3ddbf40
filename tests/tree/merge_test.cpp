// Reverts and partial rollbacks of files and folders.

#include <random>

#include "tree/judge.hpp"
#include "tree/project.hpp"
#include "tree/steps.hpp"

namespace agents::test {
namespace {

class TreeMerge : public ProjectTest {
 protected:
  void later(const std::string& script) const { sh("cd src; " + script); }
  std::string step(const std::string& script) {
    return as_step(*this, "shop", [&] { later(script); });
  }
  Result<RollbackResult> revert(const std::string& id, OnConflict choice = OnConflict::kStop) {
    return workspace().revert({id}, {.on_conflict = choice});
  }
  Result<RollbackResult> return_paths(const std::string& id, std::vector<std::string> paths) {
    return workspace().rollback(id, {.selection = {.paths = std::move(paths)}});
  }
  [[nodiscard]] std::string judged() const { return full_listing(*this, "src"); }
};

TEST_F(TreeMerge, ARevertEqualsTheHistoryWithoutTheStep) {
  later("seq 9 >n; ln n lib/twin; ln -s main.c link; head -c 200000 /dev/urandom >blob");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"rm -r lib; echo a >main.c; ln -sf n link; chmod 600 blob", ":"},
      {"sed -i 1d main.c", "echo four >>main.c; chmod 700 main.c"},
      {"chmod 600 blob", "echo more >>blob; setfattr -n user.a -v 1 blob"},
      {"mkdir -p a/b c; touch a/b/bad c/bad", "mkdir -p a/b; touch a/b/good"},
      {"rm main.c; mkdir main.c; touch main.c/a", "touch other"},
      {"rm -r lib; touch lib", "touch other"},
      {"rm lib/twin", "ln n third"},
      {"echo 10 >>n", "printf 0 | dd of=n conv=notrunc status=none"},
      {"ln main.c second; chmod 700 lib", "touch lib/new"}};
  const std::string start = checkpoint("shop");
  for (const auto& [bad, good] : cases) {
    SCOPED_TRACE(bad);
    sh("rm -rf expected; cp -a src expected; cd expected; " + good);
    const std::string id = step(bad);
    later(good);
    const std::string before = judged();
    const RollbackResult reverted = must(revert(id));
    EXPECT_THAT(reverted.warnings, IsEmpty());
    EXPECT_EQ(judged(), full_listing(*this, "expected"));
    must(revert(reverted.step_id));
    EXPECT_EQ(judged(), before);
    rollback(start);
  }
}

TEST_F(TreeMerge, AConflictChangesNothingAndSkippingItKeepsTheLaterWork) {
  later("printf 'a\\0b' >blob; ln -s a link");
  const std::vector<std::array<std::string, 3>> cases = {
      {"printf 1 >>blob", "printf 2 >>blob", "blob: it has changed since"},
      {"ln -sf b link", "ln -sf c link", "link: it has changed since"},
      {"chmod 600 main.c", "chmod 700 main.c", "main.c: its mode has changed since"},
      {"echo a >new", "echo b >>new", "new: it has changed since"},
      {"rm main.c", "echo b >main.c", "main.c: it has been created since"},
      {"echo a >main.c", "rm main.c", "main.c: it has been removed since"},
      {"rm lib/util.c", "rmdir lib", "lib/util.c: its folder has been removed since"},
      {"rm main.c; mkdir main.c", "touch main.c/good", "main.c: it holds files that stay"},
      {"echo a >main.c", "ln main.c twin", "main.c: it has gained a hard link since"}};
  const std::string start = checkpoint("shop");
  for (const auto& [bad, good, conflict] : cases) {
    SCOPED_TRACE(bad);
    const std::string id = step(bad + "; touch also");
    later(good);
    const std::string before = judged();
    EXPECT_THAT(conflicts_in(revert(id)), ElementsAre(conflict));
    EXPECT_EQ(judged(), before);
    EXPECT_EQ(must(revert(id, OnConflict::kSkip)).conflicts.count, 1);
    EXPECT_FALSE(exists("src/also"));
    later("touch also");
    EXPECT_EQ(judged(), before);
    rollback(start);
  }
}

TEST_F(TreeMerge, OverwritingNeverRemovesALaterFileWithItsFolder) {
  const std::string id = step("rm main.c; mkdir main.c");
  later("touch main.c/good");
  EXPECT_THAT(revert(id, OnConflict::kOverwrite), fails_with(kConflict, "files that stay"));
  EXPECT_TRUE(exists("src/main.c/good"));
}

TEST_F(TreeMerge, TextKeepsItsBytesAndAClashNamesItsLines) {
  put("src/t",
      "\xef\xbb\xbf"
      "a\r\nb\r\ncaf\xe9\r\nd\r\ne\r\nf\r\ng");
  const std::string id = step("sed -i 's/^b/bad/; s/^g/worse/' t");
  later("sed -i 's/^bad/mine\\r\\ntoo/; s/^e/good/' t");
  const auto refused = revert(id);
  ASSERT_THAT(conflicts_in(refused), ElementsAre("t: both have changed lines 2 to 3"));
  const Conflict& clash = refused.error().conflicts->listed[0];
  EXPECT_EQ(clash.base, Value(std::string("bad\r\n")));
  EXPECT_EQ(clash.ours, Value(std::string("mine\r\ntoo\r\n")));
  EXPECT_EQ(clash.theirs, Value(std::string("b\r\n")));
  must(revert(id, OnConflict::kOverwrite));
  EXPECT_EQ(get("src/t"),
            "\xef\xbb\xbf"
            "a\r\nb\r\ncaf\xe9\r\nd\r\ngood\r\nf\r\ng");
}

TEST_F(TreeMerge, RandomEditsOfLinesMergeAsInGit) {
  std::mt19937 random(14);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto edited = [&](char mark) {
    std::string text;
    for (int line = 0; line < 20; ++line) {
      const auto roll = mark == 0 ? 3 : random() % 24;
      if (roll == 0 || roll == 1) text += mark + std::to_string(line) + "\n";
      if (roll != 1 && roll != 2) text += std::to_string(line) + "\n";
    }
    return text;
  };
  for (int i = 0; i < 100; ++i) {
    const std::string name = "/f" + std::to_string(i);
    put("base" + name, edited(0));
    put("theirs" + name, edited('t'));
    put("ours" + name, edited('o'));
  }
  later("cp ../theirs/* .");
  const std::string id = step("cp ../base/* .");
  later("cp ../ours/* .");
  const std::uint64_t conflicts = must(revert(id, OnConflict::kSkip)).conflicts.count;
  EXPECT_EQ(sh(R"(cd ours; for f in *; do
                    git merge-file -p $f ../base/$f ../theirs/$f >../merged && cp ../merged $f || echo
                    cmp $f ../src/$f; done)"),
            std::string(conflicts, '\n'));
  EXPECT_THAT(conflicts, AllOf(testing::Gt(10), testing::Lt(90)));
}

TEST_F(TreeMerge, PathsAreFilesFoldersOrPatterns) {
  later("mkdir 'lib/[id]'; echo 1 | tee lib/main.c lib/a.h 'lib/[id]/page' b.h same");
  const std::string id = checkpoint("shop");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"main.c", "./main.c\n"},
      {"./lib/../main.c", "./main.c\n"},
      {path("src/lib/a.h"), "./lib/a.h\n"},
      {"*.h", "./b.h\n./lib/a.h\n"},
      {"./*.h", "./b.h\n"},
      {"lib/[id]/", "./lib/[id]/page\n"},
      {"same", ""}};
  for (const auto& [chosen, returned] : cases) {
    later("rm -rf lib *.[ch]");
    must(return_paths(id, {chosen}));
    EXPECT_EQ(sh("cd src; find . -type f ! -name same | LC_ALL=C sort"), returned) << chosen;
  }
  for (const char* nothing : {"absent", "../src/main.c", "/main.c", "*.py"}) {
    EXPECT_THAT(return_paths(id, {nothing}), fails_with(kNotFound, "no path")) << nothing;
  }
  sh("rm -r src");
  must(return_paths(id, {"b.h"}));
  EXPECT_EQ(sh("ls src"), "b.h\n");
}

TEST_F(TreeMerge, WhatIsVolatileStaysUnlessItIsNamedOrRolledBack) {
  must(workspace().add_resource(
      {.type = "directory", .name = "shop/src", .update = true, .volatiles = {{"*.log"}}}));
  put("src/lib/app.log", "1\n");
  const std::string start = checkpoint("shop");
  const std::string id = step("echo 2 >>lib/app.log; rm lib/util.c");
  must(revert(id));
  EXPECT_EQ(get("src/lib/app.log") + get("src/lib/util.c"), "1\n2\nutil\n");
  must(workspace().revert({id}, {.selection = {.paths = {"lib/app.log"}}}));
  EXPECT_EQ(get("src/lib/app.log"), "1\n");
  put("src/lib/app.log", "3\n");
  must(return_paths(start, {"lib"}));
  EXPECT_EQ(get("src/lib/app.log"), "1\n");
}

TEST_F(TreeMerge, WhatOthersWriteMeanwhileStaysAndIsNoPartOfTheStep) {
  const std::string id = step("echo bad >main.c; mkdir out; touch out/bad");
  BeforeWriting other([&] { later("echo more >>lib/util.c; touch new out/good"); });
  const RollbackResult result = must(workspace().revert({id}, {}, other.context()));
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_THAT(paths_of_step(*this, result.step_id), ElementsAre("main.c", "out", "out/bad"));
  EXPECT_EQ(sh("cd src; cat main.c lib/util.c new; ls out"), "one\ntwo\nthree\nutil\nmore\ngood\n");
}

TEST_F(TreeMerge, AFileThatIsRewrittenAfterTheCaptureIsNotLost) {
  const std::string id = step("echo bad >main.c");
  BeforeWriting other([&] { later("cp -p main.c ../t; echo new >main.c; touch -r ../t main.c"); });
  EXPECT_THAT(workspace().revert({id}, {}, other.context()), fails_with(kConflict, "main.c"));
  EXPECT_EQ(get("src/main.c"), "new\n");
}

TEST_F(TreeMerge, AnInterruptedRevertIsFinishedWithoutItsLeftovers) {
  const std::string before = judged();
  const std::string id = step("rm -r lib; echo bad >main.c");
  BeforeWriting other([&] { later("mkdir -m 700 lib; touch lib/.agents-0123456789abcdef.tmp"); });
  EXPECT_THAT(workspace().revert({id}, {}, other.context()), fails_with(kConflict, "unfinished"));
  must(revert(id));
  EXPECT_EQ(judged(), before);
}

TEST_F(TreeMerge, AWriteOrDeleteHoldsOnlyItsOwnChanges) {
  later("ln main.c twin; ln -s main.c link");
  const auto other = [&] { later("echo more >>lib/util.c; mkdir -p a; mktemp a/XXXX"); };
  EXPECT_THAT(paths_of_step(*this, write_beside(src(), "a/b/c", other)),
              ElementsAre("a", "a/b", "a/b/c"));
  const std::string id = write_beside(src(), "link", other);
  EXPECT_THAT(paths_of_step(*this, id), ElementsAre("main.c", "twin"));
  must(revert(id));
  must(workspace().revert({remove_beside(src(), "twin", other)}));
  EXPECT_EQ(sh("cd src; cat twin lib/util.c; stat -c %h twin; ls a | wc -l"),
            "one\ntwo\nthree\nutil\nmore\nmore\nmore\n2\n4\n");
}

TEST_F(TreeMerge, PlainDatabaseFilesAreOneWholeWithTheirJournals) {
  later("head -c 1024 /dev/urandom >data");
  const std::string id = step("head -c 1024 /dev/urandom >data");
  later("echo frames >data-wal");
  EXPECT_THAT(conflicts_in(revert(id)), ElementsAre("data: it or its journal has changed since"));
  must(revert(id, OnConflict::kOverwrite));
  EXPECT_FALSE(exists("src/data-wal"));
}

class TreeGitMerge : public TreeMerge {
 protected:
  TreeGitMerge() { later("git init -qb main; git add .; git commit -qm first"); }

  [[nodiscard]] std::string git(const std::string& script) const {
    return sh("cd src; git fsck --strict --no-dangling; " + script);
  }
};

TEST_F(TreeGitMerge, WithoutLaterWorkInTheRepositoryItReturnsExactly) {
  const std::string before = listing("src/.git");
  const std::string id = step("echo bad >main.c; git commit -qam bad");
  later("touch -d 2001-01-01 lib/*; git status; touch untracked");
  must(revert(id));
  EXPECT_EQ(listing("src/.git"), before);
}

TEST_F(TreeGitMerge, RefsMergeWhetherLooseOrPackedAndObjectsStay) {
  later("git checkout -qb lost; echo 1 >>main.c; git commit -qam lost; git checkout -q main");
  const std::string id = step("git update-ref -d refs/heads/lost; git tag bad");
  later("git tag good; git reflog expire --expire=now --all; git gc -q --prune=now");
  must(revert(id));
  EXPECT_EQ(git("git tag; git log --format=%s lost"), "good\nlost\nfirst\n");

  const std::string added = step("echo needed | git hash-object -w --stdin; touch bad");
  later("echo needed >new; git add new; git commit -qm later");
  must(revert(added));
  EXPECT_EQ(git("git show HEAD:new"), "needed\n");
}

TEST_F(TreeGitMerge, ItsOwnFilesNeverMergeByLine) {
  const std::string id = step("sed -i '1i # bad' .git/config; git commit -q --allow-empty -m bad");
  later("git config a.b c; git commit -q --allow-empty -m good");
  EXPECT_THAT(conflicts_in(revert(id)),
              ElementsAre(".git/config: it has changed since",
                          ".git/refs/heads/main: this ref has changed since"));
  must(revert(id, OnConflict::kSkip));
  EXPECT_EQ(git("git log --format=%s"), "good\nbad\nfirst\n");
  must(revert(id, OnConflict::kOverwrite));
  EXPECT_EQ(git("git log --format=%s; git reflog --format=%s | grep good"), "first\ngood\n");
}

TEST_F(TreeGitMerge, WorkOnAnotherBranchIsNoConflict) {
  const std::string id =
      step("git checkout -qb bad; git commit -q --allow-empty -m bad; git checkout -q main");
  later("echo good >main.c; git commit -qam good");
  must(revert(id));
  EXPECT_EQ(git("git status -s; git log --all --format=%s"), "good\nfirst\n");
}

TEST_F(TreeGitMerge, ABranchThatLaterWorkUsesStaysCheckedOut) {
  const std::string made = step("git branch one");
  later("git checkout -q one");
  EXPECT_THAT(conflicts_in(revert(made, OnConflict::kOverwrite)),
              ElementsAre(".git/refs/heads/one: the branch is to go, but is checked out"));

  const std::string switched = step("git checkout -qb two; touch bad");
  later("echo good >main.c; git commit -qam good");
  must(revert(switched, OnConflict::kSkip));
  EXPECT_EQ(git("git status -sb; git log --format=%s"), "## two\ngood\nfirst\n");
}

TEST_F(TreeGitMerge, ARepositoryWithLaterCommitsIsNeverRemoved) {
  const std::string id = step("git init -q lib");
  later("cd lib; git add .; git commit -qm good");
  EXPECT_THAT(conflicts_in(revert(id, OnConflict::kOverwrite)),
              ElementsAre("lib/.git: this repository holds later work"));
}

}  // namespace
}  // namespace agents::test
