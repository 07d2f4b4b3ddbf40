#include <gmock/gmock.h>

#include "agents/project.hpp"
#include "support/matchers.hpp"
#include "support/world.hpp"

namespace agents::test {
namespace {

using InitInTheLibrary = WorldTest;

TEST_F(InitInTheLibrary, AppliesOnlyThePlanThatWasShown) {
  sh("mkdir -p shop/.git && cd shop && sqlite3 a.db 'CREATE TABLE t (a)' && cp a.db b.db && echo "
     "X=a.db >.env"
     " && echo 'resources: {db: {type: sqlite, path-env: X, env-file: .env}}' >agents.yaml");
  const InitOptions wanted{.folder = path("shop"), .clients = std::vector<std::string>()};
  const InitPlan shown = must(plan_init(workspace(), wanted));
  sh("echo X=b.db >shop/.env");
  EXPECT_THAT(apply_init(workspace(), shown), fails_with(ErrorCode::kConflict, "has changed"));
  EXPECT_THAT(must(workspace().list_resources()), testing::IsEmpty());

  const InitResult result = must(apply_init(workspace(), must(plan_init(workspace(), wanted))));
  EXPECT_EQ(must(workspace().log("shop")).at(0).id, result.checkpoint_id);
  EXPECT_EQ(must(workspace().find_resource("shop/db")).address, path("shop/b.db"));
}

TEST_F(InitInTheLibrary, RecordsTheLimitOfTheFile) {
  sh("mkdir -p shop/.git && echo '{resources: {src: {type: directory, path: .}}, keep: {max-size: "
     "25 MB}}' >shop/agents.yaml");
  const InitOptions wanted{.folder = path("shop"), .clients = std::vector<std::string>()};
  must(apply_init(workspace(), must(plan_init(workspace(), wanted))));
  EXPECT_EQ(must(workspace().projects()).at(0).max_size, 25'000'000U);
}

}  // namespace
}  // namespace agents::test
