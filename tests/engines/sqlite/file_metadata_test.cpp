// Who may open a database file, and by which names, for both engines that have one.

#include <unistd.h>

#include "support/database.hpp"

namespace agents::test {
namespace {

class DatabaseFile : public WorldTest, public testing::WithParamInterface<std::string> {
 protected:
  DatabaseFile() {
    database->sql("CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1);");
    if (::geteuid() == 0) sh("chown 33:34 data");
    sh("chmod 600 data; setfacl -m u:1234:rw data; setfattr -n user.origin -v lab data");
    must(
        workspace().add_resource({.type = GetParam(), .name = "it", .fields = database->fields()}));
  }

  [[nodiscard]] std::string metadata(const std::string& file = "data") const {
    return sh("stat -c '%a %u:%g' " + file + "; getfattr -d -m - -e hex " + file + " | tail -n +2");
  }

  std::unique_ptr<Database> database = make_database(GetParam(), *this, "data");
};

INSTANTIATE_TEST_SUITE_P(Engines, DatabaseFile, testing::Values("sqlite", "duckdb"),
                         [](const auto& engine) { return engine.param; });

TEST_P(DatabaseFile, KeepsItsOwnerAclAndAttributesWhateverBefellIt) {
  const std::string before = metadata();
  const std::string rows = database->dump();
  ASSERT_THAT(before, AllOf(HasSubstr("posix_acl_access"), HasSubstr("user.origin")));
  const std::string id = checkpoint("it");
  for (const char* damage : {"agents resource write it --data 'DELETE FROM t'", "echo junk >data",
                             "rm data", "rm data; echo junk >data"}) {
    SCOPED_TRACE(damage);
    sh(damage);
    rollback(id);
    EXPECT_EQ(metadata(), before);
    EXPECT_EQ(database->dump(), rows);
  }
}

TEST_P(DatabaseFile, InheritsNoAclThatItDidNotHave) {
  sh("setfacl -b data; chmod 640 data; setfacl -d -m u:4321:r .");
  const std::string before = metadata();
  const std::string id = checkpoint("it");
  sh("rm data");
  rollback(id);
  EXPECT_EQ(metadata(), before);
}

TEST_P(DatabaseFile, KeepsItsHardLinks) {
  sh("ln data twin");
  const std::string before = metadata();
  const std::string rows = database->dump();
  const std::string id = checkpoint("it");
  for (const char* damage : {"agents resource write it --data 'DELETE FROM t'", "echo junk >data",
                             "head -c 900000 /dev/urandom >data"}) {
    SCOPED_TRACE(damage);
    sh(damage);
    const std::string remains = get("data");
    const std::string replaced = rollback(id);
    EXPECT_EQ(database->dump(), rows);
    EXPECT_EQ(metadata("twin"), before);
    rollback(replaced);
    EXPECT_EQ(get("twin").size(), remains.size());
    EXPECT_TRUE(get("twin").ends_with(remains.substr(remains.size() > 100 ? 100 : 0)));
    rollback(id);
    EXPECT_TRUE(fs::equivalent(path("data"), path("twin")));
  }
}

TEST_P(DatabaseFile, ASandboxOfItIsNoMoreOpenThanItIs) {
  const std::string sandbox = must(workspace().create_sandbox("it")).name;
  const std::string before = metadata();
  EXPECT_EQ(metadata(must(workspace().find_resource(sandbox)).address), before);
  must(resource(sandbox).write("", "DELETE FROM t"));
  must(workspace().commit_sandbox(sandbox));
  EXPECT_EQ(metadata(), before);
}

}  // namespace
}  // namespace agents::test
