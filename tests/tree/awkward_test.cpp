// Odd names, great depth and damaged checkpoints.

#include "tree/project.hpp"

namespace agents::test {
namespace {

using AwkwardTree = ProjectTest;

TEST_F(AwkwardTree, NoFileIsLeftOutForItsName) {
  exclude({"cache", "*.tmp.db"});
  for (const char* database : {"a.db", "b.db", "c.db", "d.db", "e.tmp.db"}) {
    sql(std::string("src/") + database, "CREATE TABLE t (x)");
  }
  const std::string names =
      "a.db.wal a.db.wal.checkpoint b.db-wal c.db-shm d.db-journal e.tmp.db-journal cache-journal "
      "cache.wal main.c-wal";
  sh("cd src; for name in " + names + "; do echo Dear diary >$name; done");
  const std::string before = state();
  const std::string id = checkpoint("shop");
  EXPECT_EQ(state(), before);
  sh("cd src; rm " + names);
  rollback(id);
  EXPECT_EQ(state(), before);
  must(src().remove("b.db"));
  EXPECT_EQ(get("src/b.db-wal"), "Dear diary\n");
}

TEST_F(AwkwardTree, FourThousandNestedFoldersNeedFewDescriptors) {
  put("dig.py", R"py(
import os, sys
os.chdir(sys.argv[1])
for _ in range(4000):
    os.makedirs("d", exist_ok=True)
    os.chdir("d")
with open("leaf", "a") as leaf: leaf.write(sys.argv[2])
)py");
  EXPECT_EQ(sh(R"sh(ulimit -n 256
    leaf() { find src -name leaf -printf '%d ' -execdir cat {} \; ; echo; }
    python3 dig.py src old; id=$(agents checkpoint shop)
    python3 dig.py src new; agents diff $id | grep -c '^+oldnew'
    agents rollback $id >&2; leaf
    agents resource delete shop/src d >&2; leaf
    agents undo shop >&2; leaf
    agents sandbox create shop/src --as try >&2; python3 dig.py home/sandboxes/*/src boxed
    agents sandbox commit try >&2; leaf; ls home/sandboxes)sh"),
            "1\n4001 old\n\n4001 old\n4001 oldboxed\n");
}

TEST_F(AwkwardTree, WhatLiesDeeperThanTheLimitIsNamedAndSpared) {
  sh(R"(cd src; python3 -c 'import os
for _ in range(5002): os.mkdir("d"); os.chdir("d")')");
  EXPECT_THAT(must(src().create_checkpoint()).warnings,
              ElementsAre(HasSubstr("more than 5,000 folders deep")));
  EXPECT_THAT(src().remove("d"), fails_with(kConflict, "left out"));
  must(src().remove("d", {.checkpoint = false}));
  EXPECT_FALSE(exists("src/d"));
}

TEST_F(AwkwardTree, AnAbsentFileIsCalledAbsent) {
  sql("a.db", "CREATE TABLE t (x)");
  add("sqlite", "one/db", "a.db");
  add("file", "one/file", "src/main.c");
  for (const std::string what : {"one/db", "one/db --data", "one/file", "shop/src"}) {
    EXPECT_THAT(sh("agents resource diff " + what + " nothing --json"),
                HasSubstr(R"("before":"present","after":"absent")"))
        << what;
  }
}

TEST_F(AwkwardTree, ADamagedFileIsNamedAndTheRestIsRestoredOnRequest) {
  put("src/lib/large", random_bytes(1'000'000));
  const std::string id = checkpoint("shop");
  flip_byte(packs().at(0), 0.5);
  sh("cd src; echo edit | tee main.c lib/large; rm lib/util.c");
  const std::string edited = state();
  EXPECT_THAT(workspace().rollback(id),
              AllOf(fails_with(kDamaged, "lib/large"), fails_with(kDamaged, "--skip-damaged")));
  EXPECT_EQ(state(), edited);
  const RollbackResult preview =
      must(workspace().rollback(id, {.dry_run = true, .skip_damaged = true}));
  EXPECT_THAT(paths_in(preview.preview.resources.at(0)),
              ElementsAre("added lib/util.c", "modified main.c"));
  EXPECT_THAT(must(workspace().rollback(id, {.skip_damaged = true})).warnings,
              ElementsAre(HasSubstr("'lib/large' was not restored")));
  EXPECT_EQ(sh("cd src; cat lib/* main.c"), "edit\nutil\none\ntwo\nthree\n");
}

TEST_F(AwkwardTree, ADamagedListingOrDatabaseCostsOnlyItself) {
  put("src/lib/name-in-the-listing", "x");
  sql("src/app.db", "CREATE TABLE t AS SELECT randomblob(400000)");
  const std::string id = checkpoint("shop");
  const std::string pack = get(packs().at(0).native());
  const std::size_t listing = pack.find("in-the-listing");
  ASSERT_NE(listing, std::string::npos);
  flip_byte(packs().at(0), static_cast<double>(listing) / static_cast<double>(pack.size()));
  flip_byte(packs().at(0), 0.5);
  sh("cd src; echo edit | tee main.c lib/util.c; sqlite3 app.db 'UPDATE t SET "
     "\"randomblob(400000)\" = 1; VACUUM'");
  EXPECT_THAT(workspace().rollback(id),
              AllOf(fails_with(kDamaged, "'lib'"), fails_with(kDamaged, "--skip-damaged")));
  EXPECT_THAT(must(workspace().rollback(id, {.skip_damaged = true})).warnings,
              ElementsAre(HasSubstr("'app.db'"), HasSubstr("'lib'")));
  EXPECT_EQ(sh("cd src; head -qn1 lib/util.c main.c; sqlite3 app.db 'SELECT * FROM t'"),
            "edit\none\n1\n");
}

}  // namespace
}  // namespace agents::test
