// The life of a sandbox, and restricted views.

#include "workspace/shop.hpp"

namespace agents::test {
namespace {

using testing::Field;

class SandboxLife : public NamespaceTest {
 protected:
  [[nodiscard]] std::string create(std::string_view name = {}) const {
    return must(workspace().create_sandbox("shop/db", name)).name;
  }
};

TEST_F(SandboxLife, GetsTheNameAskedForOrAFreeOne) {
  EXPECT_EQ(create(), "sandbox/db");
  EXPECT_EQ(create(), "sandbox/db-2");
  EXPECT_EQ(create("sandbox/a"), "sandbox/a");
  EXPECT_THAT(workspace().create_sandbox("shop/db", "a"), fails_with(kAlreadyExists));
  for (const char* bad : {"shop/other", "../up", "sandbox/.hidden", "sandbox/", "a b"}) {
    EXPECT_THAT(workspace().create_sandbox("shop/db", bad), fails_with(kUsage)) << bad;
  }
  EXPECT_THAT(must(workspace().list_sandboxes()),
              AllOf(SizeIs(3), testing::Each(Field(&SandboxInfo::original, "shop/db"))));
  EXPECT_THAT(workspace().discard_sandbox("shop/db"), fails_with(kNotFound, "mean 'sandbox/db"));
  EXPECT_EQ(values(), "0 0");
}

TEST_F(SandboxLife, OtherProgramsReachItByTheAddressShown) {
  sh("box=$(agents sandbox create shop/db)\n"
     "sqlite3 \"$(agents resource show $box | sed -n 's/^address *//p')\" 'UPDATE t SET v = 1'\n"
     "agents sandbox commit $box --dry-run | grep -q '0 → 1'");
  EXPECT_EQ(values(), "0 0");
  sh("agents sandbox commit db");
  EXPECT_EQ(values(), "1 0");
}

TEST_F(SandboxLife, ACommitGoesOnlyToTheOriginalThatItCameFrom) {
  must(resource(create()).write("", "UPDATE t SET v = 1"));
  const auto point_to = [&](const char* file, bool read_only) {
    must(workspace().add_resource({.type = "sqlite",
                                   .name = "shop/db",
                                   .fields = {{"path", {path(file)}}},
                                   .read_only = read_only,
                                   .update = true}));
  };
  point_to("shop.db", true);
  EXPECT_THAT(workspace().commit_sandbox("db"), fails_with(kReadOnly, "shop/db"));
  sh("cp shop.db twin.db");
  point_to("twin.db", false);
  EXPECT_THAT(workspace().commit_sandbox("db"), fails_with(kConflict, "now points to"));
  must(workspace().remove_resource("shop/db"));
  add("sqlite", "shop/db", "shop.db");
  EXPECT_THAT(workspace().commit_sandbox("db"), fails_with(kNotFound, "was removed"));
  EXPECT_EQ(values() + sql("twin.db", "SELECT v FROM t"), "0 00\n");
  EXPECT_THAT(must(workspace().diff_sandbox("db")).resources.at(0).database.tables, SizeIs(1));
}

TEST_F(SandboxLife, ALostCloneIsNoReasonToDeleteTheOriginal) {
  for (const char* name : {"shop/db", "shop/src"}) {
    const SandboxInfo sandbox = must(workspace().create_sandbox(name));
    fs::remove_all(sandbox.address);
    EXPECT_THAT(workspace().commit_sandbox(sandbox.name), fails_with(kConflict, "absent"));
    rollback(sandbox.checkpoint_id);
    EXPECT_EQ(must(workspace().commit_sandbox(sandbox.name)).replaced_checkpoint_id, "");
  }
  EXPECT_EQ(values(), "0 0");
  EXPECT_THAT(ids(), IsEmpty());
}

TEST_F(SandboxLife, DiscardTakesOnlyItsOwnCheckpoints) {
  const std::string name = create();
  const std::string by_a_hook = checkpoint("shop/db", true);
  const std::string shared = must(workspace().checkpoint({"shop/db", name})).checkpoint_id;
  must(resource(name).write("", "UPDATE t SET v = 1"));
  must(workspace().discard_sandbox(name));
  EXPECT_THAT(ids(), ElementsAre(shared, by_a_hook));
}

TEST_F(SandboxLife, ItsSqlReachesNothingElse) {
  const std::string attach = "ATTACH '" + path("shop.db").native() + "' AS o; UPDATE o.t SET v = 1";
  EXPECT_THAT(resource(create()).write("", attach), fails_with(kPermissionDenied));
  EXPECT_THAT(resource("shop/db").write("", attach, {.dry_run = true}),
              fails_with(kPermissionDenied));
  EXPECT_EQ(values(), "0 0");
}

using RestrictedView = NamespaceTest;

TEST_F(RestrictedView, ReachesOnlyItsResourcesAndTheirPartOfACheckpoint) {
  const std::string both = checkpoint("shop");
  const std::string foreign = checkpoint("shop/src");
  const Workspace view = must(workspace().restricted_to({"shop/db"}));
  set_both("1");
  EXPECT_THAT(must(view.list_resources()), ElementsAre(Field(&Resource::name, "shop/db")));
  EXPECT_THAT(view.resource("shop/src"), fails_with(kNotFound));
  EXPECT_THAT(must(view.log()), ElementsAre(Field(&CheckpointInfo::members, SizeIs(1))));
  EXPECT_THAT(view.diff(foreign), fails_with(kNotFound));
  EXPECT_THAT(view.diff(both, foreign), fails_with(kNotFound));
  EXPECT_THAT(must(view.diff(both, checkpoint("shop"))).resources, SizeIs(1));
  EXPECT_THAT(view.rollback(both, {.resources = {"shop/src"}}), fails_with(kNotFound));
  must(view.rollback(both));
  EXPECT_EQ(values(), "0 1");

  must(workspace().remove_resource("shop/db"));
  add("sqlite", "shop/db", "shop.db");
  EXPECT_THAT(view.resource("shop/db"), fails_with(kNotFound));
}

TEST_F(RestrictedView, ChangesNeitherTheRegistryNorTheHistory) {
  const std::string id = checkpoint("shop");
  const std::string box = must(workspace().create_sandbox("shop/db")).name;
  const Workspace view = must(workspace().restricted_to({"shop", box}));
  const auto denied = fails_with(kPermissionDenied);
  EXPECT_THAT(
      view.add_resource({.type = "file", .name = "a", .fields = {{"path", {path("src/a")}}}}),
      denied);
  EXPECT_THAT(view.add_type({.name = "mine", .inherits = "sqlite"}), denied);
  EXPECT_THAT(view.remove_resource("shop/db"), denied);
  EXPECT_THAT(view.forget(id), denied);
  EXPECT_THAT(view.gc(), denied);
  EXPECT_THAT(view.create_sandbox("shop/db"), denied);
  EXPECT_THAT(view.commit_sandbox(box), denied);
  EXPECT_THAT(view.discard_sandbox(box), denied);
  const ResourceHandle database = must(view.resource("shop/db"));
  EXPECT_THAT(database.diff(path("home/catalog.db").native()), denied);
  EXPECT_THAT(database.write("", "VACUUM INTO '" + path("copy.db").native() + "'"), denied);
  EXPECT_FALSE(exists("copy.db"));
}

TEST_F(RestrictedView, ReadsNoFileThatHoldsASecret) {
  const std::string without = checkpoint("shop/src");
  put("src/password", "hunter2");
  sh("agents resource add postgres other/db --host $PWD/no-socket --dbname d --password-file "
     "src/password");
  const std::string with = checkpoint("shop/src");
  add("directory", "around/state", ".");
  must(workspace().create_sandbox("around/state"));
  const std::string box = must(workspace().create_sandbox("shop/src")).name;
  const std::string inner = must(workspace().create_sandbox(box)).name;
  const Workspace view = must(workspace().restricted_to({"shop/src", "sandbox"}));
  EXPECT_THAT(must(view.resource("sandbox/state")).read("src/password"),
              fails_with(kPermissionDenied));
  for (const std::string& name : {std::string("shop/src"), box, inner}) {
    EXPECT_THAT(must(view.resource(name)).read("password"),
                fails_with(kPermissionDenied, "secret"));
  }
  EXPECT_TRUE(must(view.diff(without)).empty());
  EXPECT_TRUE(must(view.diff(without, with)).empty());
  must(view.rollback(without));
  EXPECT_EQ(must(resource("shop/src").read("password")).data, "hunter2");
}

}  // namespace
}  // namespace agents::test
