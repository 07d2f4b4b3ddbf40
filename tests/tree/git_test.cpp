// What a rollback does to git repositories, as git sees it.

#include "base/text.hpp"
#include "tree/project.hpp"

namespace agents::test {
namespace {

class TreeGit : public ProjectTest {
 protected:
  TreeGit() { git("git init -qb main; git add .; git commit -qm first"); }

  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string git(const std::string& script) const {
    return sh("cd src; commit() { echo $1 >>main.c; git commit -qam $1; }\n" + script);
  }

  // Returns the warnings, which the preview must have given too.
  std::string return_to(const std::string& id) {
    const RollbackResult preview = must(workspace().rollback(id, {.dry_run = true}));
    const RollbackResult result = must(workspace().rollback(id));
    EXPECT_EQ(preview.warnings, result.warnings);
    const ResourceChanges done =
        must(workspace().diff(result.replaced_checkpoint_id)).resources.at(0);
    EXPECT_EQ(summarize(preview.preview.resources.at(0)), summarize(done));
    EXPECT_THAT(must(workspace().rollback(id)).restored, IsEmpty());
    git("git fsck --strict --no-dangling");
    return join(result.warnings, "\n");
  }

 private:
  static std::vector<std::string> summarize(const ResourceChanges& changes) {
    std::vector<std::string> lines = paths_in(changes);
    for (const RepositoryChange& repository : changes.repositories) {
      lines.push_back(std::to_string(repository.files_changed));
      for (const RefChange& ref : repository.refs) lines.push_back(ref.name + " " + ref.after);
    }
    return lines;
  }
};

TEST_F(TreeGit, LaterWorkStaysAndTheBranchReturns) {
  git("echo staged >>lib/util.c; git add lib");
  const std::string id = checkpoint("shop");
  const std::string tip = git("commit second; git rev-parse --short=10 HEAD").substr(0, 10);
  git("git checkout -qb mine; commit third; git tag v1; echo wip >main.c; git stash -q; git remote "
      "add origin ../far");
  const std::string warnings = return_to(id);
  EXPECT_THAT(warnings, AllOf(HasSubstr("can be found under 'agents/kept/main-" + tip),
                              HasSubstr("'mine'"), HasSubstr(".git/config")));
  EXPECT_EQ(git("git status -sb; git log --format=%s; git remote; git tag; git stash list "
                "--format=%s | cut -c-11"),
            "## main\nM  lib/util.c\nfirst\norigin\nv1\nWIP on mine\n");
  EXPECT_EQ(git("git gc -q --prune=now; git show -s --format=%s mine agents/kept/main-" + tip),
            "third\nsecond\n");
}

TEST_F(TreeGit, WhatWasLostReturnsEvenAfterAGc) {
  git("git checkout -qb old; commit precious; git tag -am tag v0; git checkout -q main; git branch "
      "a; git branch moved\n"
      "git remote add origin ../far; for i in 1 2; do echo $i >main.c; git stash push -qm old$i; "
      "done; git pack-refs --all");
  const std::string id = checkpoint("shop");
  git("git branch -qD old a; git tag -d v0; git stash drop -q 1; git remote remove origin; git "
      "remote add other ../near\n"
      "commit second; git branch a/b; git branch -f moved; echo 3 >main.c; git stash push -qm new; "
      "commit third\n"
      "git reflog expire --expire=now HEAD refs/heads/main; git gc -q --prune=now");
  return_to(id);
  EXPECT_EQ(git("git log --no-walk=unsorted --format=%s main old v0 moved a/b | uniq; git remote; "
                "git stash list --format=%s; git status -s"),
            "first\nprecious\nsecond\norigin\nother\nOn main: new\nOn main: old2\nOn main: old1\n");
  EXPECT_EQ(git("git stash pop -q 2; cat main.c; git gc -q; git fsck --no-dangling"), "1\n");
}

TEST_F(TreeGit, AnUndoIsExactAndSoIsARollbackOnRequest) {
  const std::string before = state();
  const std::string id = checkpoint("shop");
  git("commit second; git branch mine; commit third");
  const std::string after = state();
  rollback(id);
  must(workspace().undo("shop"));
  EXPECT_EQ(state(), after);
  must(workspace().rollback(id, {.exact_git = true}));
  EXPECT_EQ(state(), before);
  sh("agents run shop -- git -C src branch theirs; agents undo shop");
  EXPECT_EQ(state(), before);
}

TEST_F(TreeGit, NoLockComesBackOrStays) {
  git("touch .git/index.lock .git/refs/heads/main.lock");
  const std::string id = checkpoint("shop");
  git("find .git -name '*.lock' -delete; commit second; touch .git/HEAD.lock");
  return_to(id);
  EXPECT_EQ(git("find .git -name '*.lock'; commit again; git log --format=%s"), "again\nfirst\n");
  git("rm -rf .git");
  return_to(id);
  EXPECT_EQ(git("find .git -name '*.lock'; git log --format=%s"), "first\n");
}

TEST_F(TreeGit, DetachedUnbornAndHalfMergedHeadsReturn) {
  git("git checkout -q --orphan unborn");
  const std::string id = checkpoint("shop");
  git("commit root; git pack-refs --all; git checkout -q --detach main; commit detached\n"
      "! git merge --allow-unrelated-histories unborn");
  return_to(id);
  EXPECT_EQ(git("git status -sb | sed -n 1p; ls .git | grep MERGE || git for-each-ref "
                "--format='%(subject)' refs/agents"),
            "## No commits yet on unborn\ndetached\nroot\n");
}

TEST_F(TreeGit, ALinkedWorkTreeInsideReturnsAndOneOutsideStays) {
  git("git worktree add -q inner; git worktree add -q ../outer");
  const std::string id = checkpoint("shop");
  git("git worktree add -q later; git worktree add -q ../later-outer\n"
      "for tree in inner later ../outer ../later-outer; do (cd $tree; commit in-${tree#../}); "
      "done");
  return_to(id);
  EXPECT_EQ(git("for tree in inner ../outer ../later-outer; do git -C $tree status -s; git -C "
                "$tree log -1 --format=%s; done\n"
                "git log -1 --format=%s later --; git worktree list | wc -l"),
            "first\nin-outer\nin-later-outer\nin-later\n4\n");

  git("git checkout -q --detach; cd ../outer; git checkout -q main; commit taken");
  EXPECT_THAT(return_to(id), HasSubstr("another work tree has 'main'"));
  EXPECT_EQ(git("git -C ../outer status -s; git log -1 --format=%s; git log -1 --format=%s main"),
            "first\ntaken\n");

  add("directory", "other/outer", "outer");
  EXPECT_THAT(must(workspace().checkpoint({"other"})).warnings,
              ElementsAre(HasSubstr("HEAD and index")));
}

TEST_F(TreeGit, ASubmoduleKeepsItsLaterWorkToo) {
  git("git clone -q . ../far; git -c protocol.file.allow=always submodule add -q ../far sub; git "
      "commit -qm sub");
  const std::string id = checkpoint("shop");
  git("cd sub; commit later; git branch mine; cd ..; git commit -qam moved");
  return_to(id);
  EXPECT_EQ(git("git status -s; git -C sub show -s --format=%s HEAD mine"), "first\nlater\n");
}

TEST_F(TreeGit, ANewRepositoryStaysUnlessItsFolderGoes) {
  const std::string id = checkpoint("shop");
  git("git clone -q . vendor; cd lib; git init -q; git add .; git commit -qm mine");
  EXPECT_THAT(return_to(id), HasSubstr("'lib/.git': this repository is newer"));
  EXPECT_EQ(git("ls; git -C lib log --format=%s"), "lib\nmain.c\nmine\n");
}

TEST_F(TreeGit, ARepositoryThatWasMadeAnewHoldsBoth) {
  const std::string id = checkpoint("shop");
  git("rm -rf .git; git init -qb trunk; git add .; git commit -qm anew");
  return_to(id);
  EXPECT_EQ(git("git status -sb; git show -s --format=%s HEAD trunk"), "## main\nfirst\nanew\n");
}

TEST_F(TreeGit, RunsNoProgramThatTheRepositoryNames) {
  const std::string id = checkpoint("shop");
  git(R"(commit second; printf '#!/bin/sh\ntouch "%s"\n' "$PWD/../ran" >../hook; chmod +x ../hook
         cp ../hook .git/hooks/reference-transaction; git config core.fsmonitor "$PWD/../hook")");
  EXPECT_THAT(must(workspace().rollback(id)).warnings, Contains(HasSubstr("'.git/hooks'")));
  EXPECT_FALSE(exists("ran"));
}

TEST_F(TreeGit, AnUndoPassesOverGitStatus) {
  for (const std::string format : {"sha1", "sha256"}) {
    git("rm -rf .git; touch lib/*; git init -q --object-format=" + format + "; git add .");
    must(src().write("new", "x"));
    const std::string index = get("src/.git/index");
    git("touch -d '1 year ago' lib/*; git status");
    ASSERT_NE(get("src/.git/index"), index);
    must(workspace().undo("shop"));
  }
}

TEST_F(TreeGit, AnUndoDoesNotOverwriteWhatWasStaged) {
  for (const std::string layout : {"--no-split-index", "--split-index"}) {
    git("git config splitIndex.maxPercentChange 100; touch -d 2001-01-01 lib/* main.c; git add .; "
        "git update-index " +
        layout);
    must(src().write("new", layout));
    git("git update-index --force-remove lib/util.c");
    must(workspace().undo("shop"));
    EXPECT_EQ(git("git ls-files lib new; ls"), "lib\nmain.c\n") << layout;
  }
}

}  // namespace
}  // namespace agents::test
