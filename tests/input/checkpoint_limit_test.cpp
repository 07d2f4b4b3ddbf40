// The size of a resource that a write or delete will checkpoint unasked.

#include "base/text.hpp"
#include "handlers/container/engine.hpp"
#include "s3/bucket.hpp"

namespace agents::test {
namespace {

// Runs `agents resource ARGUMENTS` under a limit.
Finished limited(const World& world, const std::string& limit, const std::string& arguments) {
  return world.run("AGENTS_CHECKPOINT_LIMIT=" + shell_word(limit) + " agents resource " +
                   arguments);
}

auto is_refused() {
  return AllOf(testing::Field(&Finished::status, 1),
               testing::Field(&Finished::err, AllOf(HasSubstr("too large to checkpoint unasked"),
                                                    HasSubstr("agents checkpoint test/it"),
                                                    HasSubstr("--no-checkpoint"))));
}

auto is_done() {
  return testing::Field(&Finished::status, 0);
}

class CheckpointLimit : public WorldTest {
 protected:
  void SetUp() override {
    put("data/a", std::string(600, 'a'));
    put("data/deep/er/b", std::string(400, 'b'));
    sh("truncate -s 1T data/skipped; ln -s skipped data/link");
    add("directory", "test/it", "data", {"skipped"});
  }
};

TEST_F(CheckpointLimit, HoldsToTheByte) {
  EXPECT_THAT(limited(*this, "999", "write test/it a --data new"), is_refused());
  EXPECT_THAT(limited(*this, "999 B", "delete test/it a"), is_refused());
  EXPECT_EQ(get("data/a").size(), 600);
  EXPECT_THAT(limited(*this, "1kB", "write test/it a --data new"), is_done());
  sh("agents undo test/it");
  EXPECT_EQ(get("data/a").size(), 600);
}

TEST_F(CheckpointLimit, IsTenGigabytesAndRefusesWithoutReading) {
  sh("truncate -s 9999999001 data/huge");
  EXPECT_THAT(resource("test/it").write("a", "new"),
              fails_with(kConfirmationRequired, "the limit is 10.0 GB"));
  EXPECT_THAT(resource("test/it").remove("a"), fails_with(kConfirmationRequired));
  EXPECT_THAT(run("strace -f -o calls -e trace=openat agents resource delete test/it a"),
              is_refused());
  EXPECT_THAT(get("calls"), AllOf(HasSubstr("\"deep\""), Not(HasSubstr("huge"))));
  EXPECT_THAT(must(workspace().log()), IsEmpty());
  must(resource("test/it").write("a", "new", {.checkpoint = false}));
  EXPECT_EQ(get("data/a"), "new");
}

TEST_F(CheckpointLimit, CountsOnlyWhatNoCheckpointHolds) {
  checkpoint("test/it");
  put("data/c", std::string(101, 'c'));
  EXPECT_THAT(limited(*this, "100", "delete test/it a"), is_refused());
  checkpoint("test/it");
  sh("agents gc --keep-last 1");
  EXPECT_THAT(limited(*this, "100", "delete test/it a"), is_done());
}

TEST_F(CheckpointLimit, CanBeLiftedButNotMistyped) {
  for (const char* wrong : {"-1", "1.5GB", "ten", "5 GiB"}) {
    EXPECT_THAT(limited(*this, wrong, "delete test/it a").err, HasSubstr("which is no size"));
  }
  EXPECT_THAT(limited(*this, "0", "delete test/it a"), is_done());
  EXPECT_THAT(limited(*this, "9223372036854775807TB", "delete test/it deep"), is_done());
}

class DatabaseLimit : public WorldTest, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Engines, DatabaseLimit, testing::ValuesIn(engine_names()),
                         [](const auto& engine) { return engine.param; });

TEST_P(DatabaseLimit, HoldsUntilACheckpointIsAskedFor) {
  const auto database = make_database(GetParam(), *this, "big");
  database->sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1);");
  must(workspace().add_resource(
      {.type = GetParam(), .name = "test/it", .fields = database->fields()}));
  const std::string write = "write test/it --data 'UPDATE t SET n = n + 1'";
  EXPECT_THAT(limited(*this, "8kB", write), is_refused());
  EXPECT_THAT(limited(*this, "8kB", "delete test/it t"), is_refused());
  checkpoint("test/it");
  EXPECT_THAT(limited(*this, "8kB", write), is_done());
  EXPECT_EQ(database->sql("SELECT n FROM t;"), "2\n");
}

using ServerLimit = WorldTest;

TEST_F(ServerLimit, PassesOverExcludedTables) {
  for (const char* engine : {"mysql", "postgres"}) {
    const auto database = make_database(engine, *this, "big");
    database->sql("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1);");
    must(workspace().add_resource(
        {.type = engine, .name = engine, .fields = database->fields(), .excludes = {{"t"}}}));
    EXPECT_THAT(limited(*this, "1", std::string("write ") + engine + " --data 'SELECT 1'"),
                is_done());
  }
}

using BucketLimit = BucketTest;

TEST_F(BucketLimit, HoldsToTheByte) {
  bucket.put("data/a", std::string(1000, 'a'));
  bucket.put("data/skipped/b", "b");
  enrol("test/it", {}, {"skipped/"});
  EXPECT_THAT(limited(*this, "999", "delete test/it a"), is_refused());
  EXPECT_THAT(limited(*this, "1000", "delete test/it a"), is_done());
}

using ContainerLimit = WorldTest;

TEST_F(ContainerLimit, CountsTheFilesThatAreCovered) {
  const auto engine = Engine::of("podman");
  sh("podman run -d --name big localhost/busybox sleep 3600\n"
     "podman exec big truncate -s 1000G /huge\n"
     "agents resource add container.podman test/it --container big");
  EXPECT_THAT(run("agents resource write test/it /a --data new"), is_refused());
  sh("agents resource add container.podman test/it --update --exclude /huge");
  EXPECT_THAT(run("agents resource write test/it /a --data new"), is_done());
}

}  // namespace
}  // namespace agents::test
