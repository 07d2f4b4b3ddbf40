#include <random>

#include "base/text.hpp"
#include "tree/compare/line_diff.hpp"
#include "tree/filter.hpp"
#include "tree/project.hpp"

namespace agents::test {
namespace {

using TreeDiff = ProjectTest;

TEST_F(TreeDiff, ShowsLinesModesLinksAndBinaries) {
  sh("cd src; ln -s a link; printf 'a\\0' >image");
  const std::string id = checkpoint("shop");
  sh("cd src; sed -i s/two/2/ main.c; chmod 700 lib; ln -sfn b link; printf 'b\\0' >image; touch "
     "lib/util.c");
  const ResourceChanges changes = changes_since(id);
  ASSERT_THAT(paths_in(changes),
              ElementsAre("modified image", "modified lib", "modified link", "modified main.c"));
  EXPECT_TRUE(changes.files[0].binary);
  EXPECT_EQ(changes.files[1].after->mode, 0700);
  EXPECT_EQ(changes.files[2].after->link_target, "b");
  EXPECT_EQ(changes.files[3].patch, "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n");
  const FileChange bounded =
      must(workspace().diff(id, {}, {.limits = {.max_patch_bytes = 5}})).resources[0].files[3];
  EXPECT_TRUE(bounded.patch_omitted && bounded.patch.empty() && bounded.lines_added == 1);
}

TEST_F(TreeDiff, KeepsCrlfAndLatin1Exactly) {
  must(src().write("text", "caf\xe9\r\nend"));
  const std::string id = checkpoint("shop");
  must(src().write("text", "th\xe9\r\nend"));
  EXPECT_EQ(get("src/text"), "th\xe9\r\nend");
  EXPECT_EQ(changes_since(id).files.at(0).patch,
            "@@ -1,2 +1,2 @@\n-caf\xe9\r\n+th\xe9\r\n end\n\\ No newline at end of file\n");
}

TEST_F(TreeDiff, PatchTurnsOneSideIntoTheOther) {
  std::mt19937 random(5);  // NOLINT(cert-msc32-c, cert-msc51-cpp): a failure must repeat.
  for (int round = 0; round < 60; ++round) {
    std::string before;
    std::string after = round % 7 == 0 ? "first\n" : "";
    // The last rounds are longer than what is compared at once.
    const bool huge = round >= 58;
    for (auto left = huge ? 130'000 : random() % 60; left > 0; --left) {
      const std::string line = std::to_string(random() % (huge ? 500 : 9)) + "\n";
      if (random() % (huge ? 2 : 9) != 0) before += line;
      if (random() % (huge ? 2 : 9) != 0) after += line;
    }
    (round % 2 == 0 ? before : after) += "unended";
    put("file", before);
    put("hunks", "--- file\n+++ file\n" + tree::diff_lines(before, after).hunks);
    ASSERT_EQ(sh("patch --fuzz=0 file hunks"), "patching file file\n");
    ASSERT_TRUE(get("file") == after) << round;
  }
}

TEST(LineDiff, ChangesFarApartInALongFileStaySmall) {
  std::string before;
  std::string after;
  for (int line = 0; line < 300'000; ++line) {
    const std::string text = std::to_string(line) + "\n";
    before += text;
    if (line % 7'000 != 0) after += text;
    if (line % 9'000 == 5) after += "new\nlines\n";
  }
  const tree::LineDiff diff = tree::diff_lines(before, after);
  EXPECT_EQ(diff.removed, 43);
  EXPECT_EQ(diff.added, 68);
}

TEST(LineDiff, OneLongInsertionRemovesNothing) {
  std::string lines;
  for (int line = 0; line < 120'000; ++line) lines += std::to_string(line) + "\n";
  const tree::LineDiff diff = tree::diff_lines("a\nb\nc\n", "a\n" + lines + "b\nc\n");
  EXPECT_EQ(diff.removed, 0);
  EXPECT_EQ(diff.added, 120'000);
}

TEST_F(TreeDiff, ExcludesMeanWhatTheyMeanToGit) {
  sh("cd src; git init -q; mkdir -p a/b/c build doc/build; touch a/x.o a/b/x.o a/b/c/keep.o "
     "build/f doc/build/f doc/a.txt x.o a/build '[x]'");
  const std::vector<std::vector<std::string>> lists = {{"*.o"},
                                                       {"/x.o"},
                                                       {"build/"},
                                                       {"/build"},
                                                       {"a/*.o"},
                                                       {"a/**/x.o"},
                                                       {"**/b"},
                                                       {"a/**"},
                                                       {"*.o", "!keep.o"},
                                                       {"doc/*", "!doc/build"},
                                                       {"?.[a-o]"},
                                                       {"\\[x]"},
                                                       {"a/b", "!a/b/x.o"},
                                                       {"**/b/**/*.o"},
                                                       {"**/**/build/**/f"},
                                                       {"**/a/**/c/**"}};
  for (const auto& patterns : lists) {
    put("patterns", join(patterns, "\n"));
    const tree::Filter filter({.excludes = {patterns, {".git"}}});
    std::set<std::string> kept;
    for (auto entry = fs::recursive_directory_iterator(path("src")); entry != fs::end(entry);
         ++entry) {
      const std::string relative = entry->path().lexically_relative(path("src"));
      if (filter.leaves_out(relative, entry->is_directory())) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        kept.insert(relative + "\n");
      }
    }
    EXPECT_EQ(join({kept.begin(), kept.end()}, ""), sh("cd src; git ls-files -o -X ../patterns"))
        << patterns[0];
  }
}

using DirectoryPaths = ProjectTest;

TEST_F(DirectoryPaths, NoneLeavesTheRoot) {
  put("outside/a", "private");
  sh("ln -s ../outside src/l; ln -s ../outside/new src/dangling; ln -s lib src/inner");
  const std::string before = listing("outside");
  for (const std::string& escape :
       {std::string("l/a"), std::string("l/new"), std::string("../outside/a"),
        std::string("lib/../.."), std::string("missing/../l/a"), path("outside/a").native()}) {
    EXPECT_THAT(src().read(escape), fails_with(kPermissionDenied, "leads out")) << escape;
    EXPECT_THAT(src().list_children(escape), fails_with(kPermissionDenied)) << escape;
    EXPECT_THAT(src().write(escape, "x"), fails_with(kPermissionDenied)) << escape;
    EXPECT_THAT(src().remove(escape), fails_with(kPermissionDenied)) << escape;
  }
  EXPECT_THAT(src().write("dangling", "x"), fails_with(kPermissionDenied));
  EXPECT_EQ(must(src().read("inner/util.c")).data, "util\n");
  must(src().remove("l/"));
  EXPECT_FALSE(exists("src/l"));
  EXPECT_EQ(listing("outside"), before);
}

TEST_F(DirectoryPaths, TheRootItselfIsNeverDeleted) {
  for (const char* root : {".", "/", "lib/..", "../src"}) {
    EXPECT_FALSE(src().remove(root).has_value()) << root;
  }
  EXPECT_TRUE(exists("src/main.c"));
}

TEST_F(DirectoryPaths, AWriteKeepsTheModeAndCreatesFolders) {
  sh("chmod 751 src/main.c");
  must(src().write("main.c", "new"));
  must(src().write("a/b/c", ""));
  EXPECT_EQ(sh("stat -c %a src/main.c; ls -A src/a/b"), "751\nc\n");
  EXPECT_THAT(src().write("lib", "x"), fails_with(kInvalidArgument, "is a folder"));
  EXPECT_THAT(src().read("main.cc"), fails_with(kNotFound, "did you mean 'main.c'"));
}

TEST_F(DirectoryPaths, WhatIsExcludedIsNotDestroyedUnasked) {
  exclude({"data/"});
  put("src/lib/data/only-copy", "precious");
  EXPECT_THAT(src().remove("lib"), fails_with(kConflict, "--no-checkpoint"));
  EXPECT_THAT(src().write("lib/data/only-copy", "x"), fails_with(kConflict));
  EXPECT_EQ(get("src/lib/data/only-copy"), "precious");
  must(src().remove("lib", {.checkpoint = false}));
  EXPECT_FALSE(exists("src/lib"));
}

TEST_F(DirectoryPaths, TheStateFolderIsLeftOutAndOutOfReach) {
  add("directory", "all/here", ".");
  const std::string id = checkpoint("all");
  checkpoint("shop");
  EXPECT_TRUE(changes_since(id).empty());
  rollback(id);
  EXPECT_THAT(must(workspace().log()), SizeIs(3));
  EXPECT_THAT(resource("all/here").read("home/catalog.db"),
              fails_with(kPermissionDenied, "the state folder"));
  EXPECT_THAT(resource("all/here").remove("home", {.checkpoint = false}),
              fails_with(kPermissionDenied));
}

}  // namespace
}  // namespace agents::test
