// Owners, attributes, ACLs, hard links and holes.

#include <unistd.h>

#include "tree/judge.hpp"
#include "tree/project.hpp"

namespace agents::test {
namespace {

class TreeMetadata : public ProjectTest {
 protected:
  TreeMetadata() {
    sql("src/app.db", "CREATE TABLE t (x)");
    sh(R"(cd src; touch empty; chmod 600 main.c; setfacl -m u:1234:rw main.c app.db empty
          setfacl -d -m g:4321:rx lib; setfattr -n user.origin -v 0x00ff main.c lib app.db empty
          ln main.c lib/twin; ln main.c triplet
          truncate -s 20M sparse; echo middle | dd of=sparse bs=1M seek=7 conv=notrunc status=none)");
  }

  [[nodiscard]] std::string judged() const { return full_listing(*this, "src"); }

  void expect_shown_and_undone(const std::string& change, const std::string& shown) {
    SCOPED_TRACE(change);
    const std::string before = judged();
    const std::string id = checkpoint("shop");
    sh("cd src; " + change);
    const std::string after = judged();
    ASSERT_NE(after, before);
    EXPECT_THAT(sh("agents diff --stat " + id), HasSubstr(shown));
    EXPECT_THAT(must(workspace().rollback(id)).warnings, IsEmpty());
    ASSERT_EQ(judged(), before);
    must(workspace().undo("shop"));
    ASSERT_EQ(judged(), after);
    rollback(id);
  }
};

TEST_F(TreeMetadata, AttributesAndAclsAreComparedAndRestored) {
  expect_shown_and_undone("setfacl -b main.c", "ACL removed");
  expect_shown_and_undone("setfacl -m u:99:r app.db empty", "ACL changed");
  expect_shown_and_undone("setfacl -k lib", "default ACL removed");
  expect_shown_and_undone("setfattr -n user.new -v x . sparse", "attribute user.new added");
  expect_shown_and_undone("rm lib/util.c app.db", "util.c");  // Not to inherit the default ACL.
  expect_shown_and_undone("find . -mindepth 1 -delete", "removed");
}

TEST_F(TreeMetadata, HardLinksAndHolesAreComparedAndRestored) {
  expect_shown_and_undone("cp -a triplet t; mv t triplet", "no longer a hard link");
  expect_shown_and_undone("echo more >>main.c", "lib/twin");
  expect_shown_and_undone("rm main.c; ln lib/util.c other", "hard link to lib/util.c");
  expect_shown_and_undone("ln -f lib/util.c lib/twin", "hard link to lib/util.c");
  expect_shown_and_undone("cp --sparse=never sparse s; mv s sparse", "holes");
}

TEST_F(TreeMetadata, AnOwnerIsComparedAndRestored) {
  ASSERT_EQ(::geteuid(), 0) << "only root can give files away";
  sh("cd src; ln -s main.c link; chmod 4755 lib/util.c");
  expect_shown_and_undone("chown -hR 33:44 .", "owner 0:0 → 33:44");
  const std::string id = checkpoint("shop");
  sh("chown 7 src/empty");
  EXPECT_THAT(sh("agents diff --json " + id), HasSubstr("owner 0:0 → 7:0"));
  EXPECT_THAT(sh("agents diff " + id), HasSubstr("owner 0:0 → 7:0"));
  EXPECT_THAT(sh("agents diff --html page.html " + id + " >&2; cat page.html"),
              HasSubstr("owner 0:0 → 7:0"));
}

TEST_F(TreeMetadata, AWriteKeepsThemAll) {
  const std::string before = judged();
  sh("cp src/sparse copy; agents resource write shop/src sparse --file copy");
  EXPECT_EQ(judged(), before);
  EXPECT_THAT(sh("agents resource write shop/src main.c --data new --dry-run"),
              HasSubstr("triplet"));
  must(src().write("main.c", "new"));
  EXPECT_EQ(get("src/lib/twin"), "new");
  put("src/main.c", "one\ntwo\nthree\n");
  EXPECT_EQ(judged(), before);
}

TEST_F(TreeMetadata, NothingReachesANameOutside) {
  sh("ln src/main.c outside");
  const CheckpointResult saved = must(src().create_checkpoint());
  EXPECT_THAT(saved.warnings, ElementsAre(HasSubstr("hard links to names that are not captured")));
  EXPECT_THAT(must(src().write("main.c", "new")).message, HasSubstr("1 other hard link"));
  EXPECT_EQ(get("outside"), "one\ntwo\nthree\n");
  sh("ln -f src/main.c outside");
  rollback(saved.checkpoint_id);
  EXPECT_EQ(get("outside") + get("src/triplet"), "newone\ntwo\nthree\n");
}

TEST_F(TreeMetadata, ASandboxHasThemAndACommitMergesThem) {
  const SandboxInfo box = must(workspace().create_sandbox("shop/src", "try"));
  EXPECT_THAT(box.warnings, IsEmpty());
  EXPECT_EQ(full_listing(*this, box.address), judged());
  const std::string ours =
      "echo more >>triplet; setfacl -m u:5:r sparse; ln empty lib/empty; echo x >>lib/util.c";
  sh("setfattr -n user.theirs -v 1 src/lib/util.c; cp -a src expected; cd expected; " + ours);
  sh("cd " + shell_word(box.address) + "; " + ours);
  must(workspace().commit_sandbox("try"));
  EXPECT_EQ(judged(), full_listing(*this, "expected"));
}

TEST_F(TreeMetadata, AnUndoKeepsALaterChangeOfThem) {
  for (const char* later : {"setfacl -b empty", "cp -a triplet t; mv t triplet",
                            "fallocate -l 20M sparse; cat sparse >/dev/null"}) {
    must(src().write("new", later));
    sh(std::string("cd src; ") + later);
    sh("mv src/new aside");
    const std::string expected = judged();
    sh("mv aside src/new");
    must(workspace().undo("shop"));
    EXPECT_EQ(judged(), expected) << later;
  }
}

TEST_F(TreeMetadata, ReservedSpaceIsNoChange) {
  sh("cd src; fallocate -l 1M reserved; fallocate -o 1M -l 1M sparse");
  EXPECT_TRUE(changes_since(checkpoint("shop")).empty());
}

TEST_F(TreeMetadata, AUserWhoIsNotRootKeepsOthersFilesTheirs) {
  ASSERT_EQ(::geteuid(), 0) << "only root can give files away";
  sh("mkdir -p user/t; cd user/t; echo old | tee shared theirs; chmod 666 shared; chown nobody .");
  const Finished story = run_unprivileged(*this, R"sh(
    echo a >t/mine; setfattr -n user.a -v 1 t/mine; setfacl -m u:7:r t/mine; chmod 440 t/mine
    agents resource add directory t --path t >&2; id=$(agents checkpoint t)
    agents sandbox create t --as try >&2; agents resource write sandbox/try new --data x >&2
    agents resource delete sandbox/try theirs >&2; agents sandbox commit try >&2
    echo new >t/shared; rm -f t/mine; agents rollback $id >&2
    stat -c '%U %a %n' t/*; cat t/shared; getfattr --only-values -n user.a t/mine; getfacl -cn t/mine | grep :7:)sh");
  EXPECT_EQ(story.out,
            "nobody 440 t/mine\nroot 666 t/shared\nnobody 644 t/theirs\nold\n1user:7:r--\n")
      << story.err;
  EXPECT_THAT(story.err, HasSubstr("hard links or holes of: 'theirs'"));
}

}  // namespace
}  // namespace agents::test
